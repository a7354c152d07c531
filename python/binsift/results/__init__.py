"""What the results of all analyses share: their display, and their facts about the target."""
