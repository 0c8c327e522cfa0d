"""What the window knows: services that last as long as it does, and the state of each tab."""
