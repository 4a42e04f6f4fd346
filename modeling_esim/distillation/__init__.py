"""Teachers, their scores, and the augmented pairs that they score."""
