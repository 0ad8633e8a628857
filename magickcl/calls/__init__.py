"""Takes an operation and an image through a bridge, a plan and a device."""
