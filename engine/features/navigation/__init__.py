"""Finding ways over the scenery, and agents that follow them."""
