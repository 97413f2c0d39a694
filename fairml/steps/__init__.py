"""What method templates and the backends' adapters build on."""
