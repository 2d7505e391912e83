"""Real observers: psychometric fits, learning curves and the live staircase."""
