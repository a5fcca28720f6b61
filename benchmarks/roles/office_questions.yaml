# Everyday questions for the engine that needs no language model. They are model-written and model-labelled.
# Each question has words that a right answer holds, or null where the sources do not say.
- documents:
    - |
      # Staff handbook

      ## Leave

      Employees receive 27 days of paid leave per year. Up to five unused days carry over, and they expire on 30 April.
      Requests go to your line manager at least two weeks ahead. A doctor's note is needed from the fourth day of sickness.

      ## Expenses

      Meals are reimbursed up to 45 euros a day. Hotels are reimbursed up to 160 euros a night. Alcohol is never reimbursed.
      Claims above 600 euros need a director's approval. Receipts must be submitted within 60 days.
      Use of a private car is paid at 32 cents a kilometre.

      ## Working from home

      Staff may work remotely up to three days a week. New hires work in the office during their probation, which lasts six months.
      The company pays 300 euros once towards a desk and chair.

      ## Leaving

      Either side may end the contract with two months' notice. Laptops are handed back to IT on the last day.
  questions:
    How much vacation do I get?: 27 days
    How many days off do we have?: 27 days
    When does carried-over leave expire?: 30 April
    Who approves my leave request?: line manager
    How early do I have to ask for leave?: two weeks
    When do I need a sick note?: fourth day
    What is the hotel limit?: 160 euros
    What's the daily meal allowance?: 45 euros
    How much can I spend on a hotel?: 160 euros
    hotel limit: 160 euros
    Can I expense alcohol?: never
    Who has to approve a claim of 900 euros?: director
    What is the deadline for receipts?: 60 days
    What is the mileage rate for a private car?: 32 cents
    How often can I work from home?: three days
    How long is probation?: six months
    Is there money for a desk at home?: 300 euros
    What is the notice period?: two months
    What do I do with my laptop when I leave?: IT
    What is the policy on alcohol?: never
    Tell me about working from home.: three days
    What happens to unused leave?: carry over
    How many days of parental leave do employees receive?: null
    Up to what amount are flights reimbursed?: null
    Which hotels does the company prefer?: null
    Who is the director?: null
    When are expense claims paid out?: null
    What brand of laptop do staff get?: null
    How much are new hires paid during probation?: null
    Why do unused days expire?: null
    What is the address of the office?: null
- documents:
    - title: Returns and delivery
      text: >
        A damaged item can be refunded within 30 days of delivery. Unwanted items can be returned within 14 days if they
        are unused. Gift cards cannot be refunded. Refunds go back to the original card and take five working days.
        To start a return, open Orders, choose the item and print the label. Then hand the parcel in at any post office.
        Standard delivery costs 4.90 euros and is free for orders over 50 euros. Express parcels arrive the next day.
        We ship to Germany, Austria and the Netherlands. Kettles carry a warranty of two years.
        Support answers the phone from 8:00 to 18:00 on weekdays.
  questions:
    Can a damaged item be refunded?: 30 days
    My kettle arrived damaged. Can I get a refund?: 30 days
    How long do I have to return something I don't want?: 14 days
    Are gift cards refundable?: cannot
    When will I get my refund?: five working days
    How long does a refund take?: five working days
    How do I start a return?: post office
    How much is delivery?: "4.90"
    What is the minimum order for free delivery?: 50 euros
    Which countries do you ship to?: Austria
    Do you ship to Austria?: Austria
    How fast is express?: next day
    What are the support hours?: "8:00"
    Hi, I bought a kettle last spring and it has stopped heating. I have tried another socket. How long is the warranty?: two years
    I want a refund for a damaged item.: 30 days
    What is the refund window for damaged goods?: 30 days
    How much does express delivery cost?: null
    What is the phone number of support?: null
    How long is the warranty on toasters?: null
    Which carrier delivers the parcels?: null
    Where can I buy gift cards?: null
    Who makes the kettles?: null
- documents:
    - title: Payments runbook
      text: >
        The payments service runs on three nodes in Frankfurt. It is owned by the Checkout team. Deploys are frozen on
        Fridays after 14:00. If the error rate passes 2%, page the on-call engineer and roll back with deployctl undo.
        Backups are taken every six hours and kept for 35 days. The outage of 12 May was caused by an expired certificate.
        It lasted 47 minutes. API keys are rotated every 90 days. The rate limit is 200 requests a second for each key.
  questions:
    Who owns the payments service?: Checkout
    Where is payments hosted?: Frankfurt
    When is the deploy freeze?: Fridays
    What should I do if the error rate is high?: page
    What is the rollback command?: deployctl undo
    What is the backup retention?: 35 days
    How often are backups taken?: six hours
    Why did the outage happen?: expired certificate
    What was the root cause of the May outage?: expired certificate
    How long was the outage?: 47 minutes
    Can I deploy on Friday evening?: frozen
    What's the rate limit?: "200"
    Who is the on-call engineer?: null
    Where are backups stored?: null
    How many customers did the outage affect?: null
    Which database does the payments service use?: null
    What caused the outage of 3 June?: null
    Who rotates the API keys?: null
- memories:
    - My weekly target is 40 calls.
    - I live in Utrecht.
    - I am allergic to shellfish.
    - I prefer aisle seats.
    - My daughter Lina turns nine in August.
    - I drive a grey Skoda.
    - I usually go running before work.
    - We moved the retro to Thursday.
    - i take my coffee black
    - I work as a nurse at St Olaf's.
  questions:
    What is my weekly target?: 40 calls
    Where do I live?: Utrecht
    Which city am I based in?: Utrecht
    What am I allergic to?: shellfish
    What allergies do I have?: shellfish
    Which seat should you book for me?: aisle
    What's my seat preference?: aisle
    What is my daughter's name?: Lina
    When is Lina's birthday?: August
    What car do I have?: Skoda
    When do I go running?: before work
    When is the retro?: Thursday
    how do i take my coffee: black
    What is my job?: nurse
    Where do I work?: St Olaf
    What is my monthly target?: null
    Where does my daughter go to school?: null
    What is my son's name?: null
    How long have I lived in Utrecht?: null
    Who runs the retro?: null
    When did I buy the Skoda?: null
- memories:
    - Order 31 was handed to the courier on Monday.
    - Order 32 is waiting for payment.
    - Brakel Foods is on the Enterprise plan.
    - The Brakel Foods contract renews on 1 October.
    - Yusuf looks after the Brakel Foods account.
    - Invoice 5520 for 1,840 euros is 12 days overdue.
    - Greta left Sales and joined Marketing.
    - The budget for the autumn fair was cut to 8,000 euros.
    - "Wifi for guests: Harbour-Guest"
    - Nadia is out until 9 June.
    - Milan has a cat.
    - Milan has a parrot.
  questions:
    What is the status of order 32?: waiting for payment
    Where is order 31?: courier
    What happened to order 31?: courier
    Which plan is Brakel Foods on?: Enterprise
    When is the Brakel Foods renewal?: 1 October
    Who is the account manager for Brakel Foods?: Yusuf
    What do we know about Brakel Foods?: Enterprise
    How much is invoice 5520?: 1,840
    Is invoice 5520 paid?: overdue
    Which department does Greta work in?: Marketing
    What is the budget for the autumn fair?: 8,000
    What is the guest wifi?: Harbour-Guest
    When is Nadia back?: 9 June
    What pets does Milan have?: parrot
    Who placed order 32?: null
    How much does Brakel Foods pay?: null
    Where is the autumn fair?: null
    Why is Nadia out?: null
    Who is Greta's manager?: null
    What is the name of Milan's cat?: null
    Who sent invoice 5520?: null
- memories:
    - {author: Edda, kind: episode, text: I finally signed up for the pottery class on Tuesdays!}
    - {author: Rui, kind: episode, text: Nice. I spent the weekend hiking in the Dolomites with my brother.}
    - {author: Edda, kind: episode, text: "We adopted a puppy last month, her name is Miso."}
    - {author: Rui, kind: episode, text: I quit the bank because the hours were too long.}
  questions:
    What class did Edda sign up for?: pottery
    Where did Rui go hiking?: Dolomites
    Who did Rui hike with?: brother
    What is Edda's dog called?: Miso
    Why did Rui leave his job?: hours
    What breed is Edda's puppy?: null
    Where does Rui's brother live?: null
    Who teaches the pottery class?: null
- documents:
    - |
      # Gym terms

      ## Membership

      A monthly pass costs 39 euros. Students pay half. You can cancel with one month's notice by email.

      ## Facilities

      - The pool is heated to 28 degrees.
      - Lockers can be rented for 5 euros a month.
      - Guests may stay for up to two hours.

      ## Hours

      Doors open at 6:00 and close at 22:00. The sauna is shut on Mondays.
    - |
      # Purchasing

      Orders under 1,000 euros need no approval. Larger orders are signed off by the finance lead.
      Suppliers are paid 30 days after the invoice date. Three quotes are required for anything above 10,000 euros.
      Software must pass a security review. Corporate cards are capped at 2,500 euros a month.
  questions:
    What is the membership fee?: 39 euros
    What is the student discount?: half
    What is the cancellation notice?: one month
    What is the pool temperature?: 28 degrees
    What is the locker price?: 5 euros
    How much is a locker?: 5 euros
    What is the time limit for guests?: two hours
    What are the opening hours?: "6:00"
    When is the sauna closed?: Mondays
    What is the approval threshold for orders?: 1,000 euros
    Who signs off large orders?: finance lead
    What are the payment terms for suppliers?: 30 days
    When do suppliers get paid?: 30 days
    How many quotes do we need?: Three
    What is the corporate card limit?: 2,500 euros
    What does software need?: security review
    How deep is the pool?: null
    What does a yearly pass cost?: null
    What is the sauna temperature?: null
    Who is the finance lead?: null
    Which bank issues the corporate cards?: null
    How long does the security review take?: null
    What is the guest fee?: null
    What is the price for towels?: null
    What are the opening hours of the cafe?: null
    What are the payment terms for customers?: null
    How much is a monthly pass for pensioners?: null
