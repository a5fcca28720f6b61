"""Teams: the folders of contracts, prompts, ontology and rules that users own."""
