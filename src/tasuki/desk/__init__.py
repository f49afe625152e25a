"""What a person asks for, where that takes settings or git as well as the board. Every front door calls these."""
