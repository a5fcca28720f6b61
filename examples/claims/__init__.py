"""A company's own table and topics, decided by Veche with no code in between. Run it with `make example`."""
