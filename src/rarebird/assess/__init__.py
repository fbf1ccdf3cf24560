"""How good predictions are, how sure that is, and what they rest on."""
