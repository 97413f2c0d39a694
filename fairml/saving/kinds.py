"""What a saved variant calls each of FairML's classes, and where that class is today.

A kind never changes. To move or rename a class, change only its place here.
"""

_BY_MODULE = {
    "backends.aif360.adversarial": "aif360.Network",
    "backends.aif360.disparate_impact": "aif360.Repair",
    "backends.aif360.gerryfair": "aif360.Mixture",
    "backends.aif360.meta_fair": "aif360.ShiftedGaussian aif360._FalseDiscovery "
    "aif360._StatisticalRate",
    "backends.aif360.odds": "aif360.FlippedDecisions aif360.WithheldScores",
    "backends.aif360.optimized": "aif360.RandomRepair",
    "backends.aif360.prejudice": "aif360.LogisticBySide",
    "backends.aif360.prototypes": "aif360.Prototypes",
    "backends.aif360.reject_option": "aif360.RejectOptionPredictor",
    "backends.fairlearn.adversarial": "fairlearn.Network",
    "backends.fairlearn.correlation": "fairlearn.Decorrelation fairlearn.Indicators",
    "backends.fairlearn.representation": "fairlearn.PrototypeRepresentationLearner "
    "fairlearn.Prototypes",
    "backends.fairlearn.thresholds": "fairlearn.GroupRules",
    "backends.shared.method_inputs": "BayesPredictor KeptFeatures SourceColumns "
    "TransformedFeatures",
    "backends.shared.reductions": "Mixture",
    "backends.shared.searched": "ClassWeighted GroupShifted Recalibrated",
    "backends.shared.thresholds": "GroupThresholded",
    "data.embedding": "Embedding TextModel",
    "data.encoder": "Encoder",
    "data.known_groups": "KnownGroups",
    "data.levels": "Levels",
    "data.matrix": "Matrix",
    "data.new_rows": "NewRowsReader",
    "data.words": "Words",
    "methods": "GroupThresholds LatentNaiveBayes ModifiedNaiveBayes NaiveBayes "
    "NullspaceProjection TwoNaiveBayes LEACE NeuralNetwork Adv DAdv FairBatch EO_CLA EO_GLB INLP",
    "methods._calibration": "Calibration",
    "methods._shifts": "ShiftRule",
    "methods._binning": "Discretizer",
    "models.adapters": "models.Estimator models.Function models.LightGBM models.XGBoost",
    "models.fitted": "FittedModel",
    "models.onnx": "models.Onnx",
    "predictors": "FittedEstimator Prediction Predictor Thresholded Transformed",
    "steps.existing": "ExistingPrediction",
    "rows": "Feature Rows",
    "spec": "AboveMedian Between Bottom Compare Dataset Folds Label Model OneOf Protected Sample "
    "Source Split Text Top",
}

# By kind, the module and the name of the class. Write `Kind=NewName` above for one that is renamed.
KINDS = {
    entry.partition("=")[0]: (f"fairml.{module}", entry.replace("=", ".").rpartition(".")[2])
    for module, entries in _BY_MODULE.items()
    for entry in entries.split()
}
