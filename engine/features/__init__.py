"""The standard plugins, one folder each. They import only the names that the API reference documents."""
