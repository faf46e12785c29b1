"""The oldest and the newest opset whose changes the mappings follow."""

OLDEST, NEWEST = 7, 29
