"""The adapters through which generated code calls each library."""
