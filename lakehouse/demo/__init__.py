"""A made-up DBTower with a fleet worth looking at."""
