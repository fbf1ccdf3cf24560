"""PyTorch parts. Importing this package, `device` or `weights` does not import PyTorch."""
