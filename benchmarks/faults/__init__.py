"""Kill, freeze and corrupt a running service under load, and check that its promises hold."""
