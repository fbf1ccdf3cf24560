"""Files and frames to a checked `Dataset`, and its folds."""
