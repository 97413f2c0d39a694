from fairml.data.values import loosely as loosely
