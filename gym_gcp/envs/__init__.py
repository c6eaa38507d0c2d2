"""The Gymnasium environments and the chain that they play."""
