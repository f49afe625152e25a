"""Lists the ecosystems whose registries are found."""

from tasuki.sandbox.network.registries import conda, git, go, java, node, php, python, ruby, rust

ALL = [module.ECOSYSTEM for module in (python, node, rust, go, java, ruby, php, conda, git)]
