"""The REST API, through which the page makes every change. A docstring here is in OpenAPI too."""
