"""The values of the language, their operators, and how they are shown."""
