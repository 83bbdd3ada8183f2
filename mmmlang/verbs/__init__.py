"""Every verb. Each module here is found and registered by `mmmlang.registry`."""
