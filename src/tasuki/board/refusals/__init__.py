"""What follows from a refusal by the sandbox: a question, and the grant that answers it."""
