"""What synthesis makes of the claims that passed: the words of the answer, and the memories that it proposes."""
