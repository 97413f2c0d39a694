"""The flat results as studies and variants, with what each report leads with."""
