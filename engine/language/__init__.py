"""From an instruction to the steps that it asks for."""
