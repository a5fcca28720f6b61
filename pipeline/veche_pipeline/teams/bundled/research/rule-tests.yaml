the ostrich refutes that all birds fly:
  expect:
    Bird(?x) -> Flier(?x): false
    Flier(ostrich): false

every bird lays eggs:
  given: Ratite(emu)
  expect:
    EggLayer(emu): true
    Bird(?x) -> EggLayer(?x): true

flying does not make a bird:
  given: Flier(moth)
  expect:
    Bird(moth): unknown
    Bird(bat): false
