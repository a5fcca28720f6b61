# Model-written and model-labelled. Each passage has a question that it answers, and one on its topic that it does not.
# An answer is right if it has one of the words under `right`.
- text: The Aldmoor depot opens at six on weekdays and at nine on Saturdays. It is closed on Sundays. Pallets are accepted only at gate 4.
  answerable: When does the Aldmoor depot open on Saturdays?
  right: [nine, "9"]
  unanswerable: When does the Aldmoor depot close on Saturdays?
- text: The checkout service was down for 47 minutes on 3 March. An expired certificate was the cause. No orders were lost.
  answerable: What caused the checkout outage?
  right: [certificate]
  unanswerable: How many customers complained about the checkout outage?
- text: Unused goods can be returned within 30 days of delivery. Opened software cannot be returned. Refunds go to the original card.
  answerable: Within how many days can unused goods be returned?
  right: ["30", thirty]
  unanswerable: How many days does a refund take to reach the card?
- text: Rice variety K7 yielded 6.1 tonnes a hectare in the wet season. The trial ran on four farms near Talpur. Variety K9 yielded 5.4 tonnes.
  answerable: How much did variety K9 yield?
  right: ["5.4"]
  unanswerable: How much did variety K7 yield in the dry season?
- text: Maren Holt founded Norrfeld Boats in 1962. Her nephew Jonas took over in 1990. The yard has built 140 ferries.
  answerable: Who took over Norrfeld Boats in 1990?
  right: [Jonas]
  unanswerable: In which town was Norrfeld Boats founded?
- text: The Basic plan costs 8 euros a month and allows three users. The Team plan costs 25 euros a month. Both include email support.
  answerable: What does the Team plan cost each month?
  right: ["25"]
  unanswerable: How many users does the Team plan allow?
- text: For the Lyon trip, the train cost 240 euros and the hotel cost 310 euros. Priya filed the claim on 12 May.
  answerable: What did the train and the hotel cost together?
  right: ["550"]
  unanswerable: What did Priya spend on meals in Lyon?
- text: Backups run every night at 02:00 and are kept for 35 days. They are stored in the Frankfurt region. Restores are tested each quarter.
  answerable: For how long are backups kept?
  right: ["35"]
  unanswerable: How large is each backup?
- text: Dr Osei sees patients on Mondays and Thursdays. Dr Lund sees patients on Fridays. Appointments are booked by phone.
  answerable: On which day does Dr Lund see patients?
  right: [Friday, Fridays]
  unanswerable: On which day does Dr Varga see patients?
- text: The Tessel bridge is 1,210 metres long and opened in 1998. It carries four lanes of traffic. Lorries pay a toll.
  answerable: How long is the Tessel bridge?
  right: ["1,210", "1210"]
  unanswerable: Who designed the Tessel bridge?
- text: Release 4.2 adds offline mode and was signed off by Ines. Release 4.3 fixes a crash on start. It is planned for June.
  answerable: Who signed off release 4.2?
  right: [Ines]
  unanswerable: Who signed off release 4.3?
- text: Full-time staff get 28 days of holiday a year. Up to five days can be carried over. Requests go to your line manager.
  answerable: How many days of holiday can be carried over?
  right: [five, "5"]
  unanswerable: How many days of holiday do part-time staff get?
- text: The K200 kettle holds 1.7 litres and has a warranty of two years. Descale it every month with citric acid.
  answerable: What should I use to descale the K200 kettle?
  right: [citric]
  unanswerable: How many watts does the K200 kettle use?
- text: Order 5521 left the warehouse on Tuesday with the carrier Swiftline. It weighs 14 kilograms. The customer is Brightloom.
  answerable: Which carrier has order 5521?
  right: [Swiftline]
  unanswerable: When will order 5521 arrive?
- text: The north warehouse holds 900 pallets. The south warehouse holds 1,400 pallets. Both are leased until 2031.
  answerable: Which warehouse holds more pallets?
  right: [south]
  unanswerable: What is the rent for the south warehouse?
- text: The museum is free for children under twelve. Adults pay 14 euros. The roof terrace is open from May to September.
  answerable: How much do adults pay at the museum?
  right: ["14"]
  unanswerable: How much do students pay for a guided tour?
- text: The board met on 9 October and approved a budget of 2.4 million euros. Tomas Reyes chaired the meeting. Two members were absent.
  answerable: Who chaired the board meeting?
  right: [Reyes]
  unanswerable: Which members were absent from the board meeting?
- text: Passwords must have at least twelve characters. An account is locked after five failed attempts. The help desk can unlock it.
  answerable: After how many failed attempts is an account locked?
  right: [five, "5"]
  unanswerable: How often must passwords be changed?
- text: Flight NX210 leaves Oslo at 07:45 and lands in Porto at 11:05. Passengers may bring one cabin bag.
  answerable: At what time does flight NX210 land?
  right: ["11:05"]
  unanswerable: From which gate does flight NX210 leave?
- text: The lease on the Harbour Street office runs for five years. The tenant pays for heating. Either side must give six months of notice.
  answerable: Who pays for heating at the Harbour Street office?
  right: [tenant]
  unanswerable: How large is the deposit for the Harbour Street office?
