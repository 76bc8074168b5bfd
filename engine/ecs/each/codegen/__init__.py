"""The compiled side of `each`: what its parameters mean in machine code. It is imported on first use."""
