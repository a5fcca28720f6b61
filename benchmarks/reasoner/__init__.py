"""The reasoner beside clingo, reasonable and HermiT, on generated universities."""
