"""Networks for photos. Importing this package or `sources` does not import PyTorch."""
