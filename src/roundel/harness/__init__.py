"""The steps of a run: asking the model, the gate that tool calls pass, and consulting the hooks at each."""
