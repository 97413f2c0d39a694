"""The language server: the checker, the catalog and the heads of data files, for editors."""
