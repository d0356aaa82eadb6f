"""What is computed about a run: its status, its steps' arithmetic, rates, surfaces and regions."""
