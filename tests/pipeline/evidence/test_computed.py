"""Code redoes a model's working, ties each operand to what was given, and holds the text to the result."""

from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from veche_pipeline.evidence.conclusions import check_conclusion, check_short_answer
from veche_pipeline.evidence.givens import Givens
from veche_pipeline.evidence.working import BadWorking, redo
from veche_schemas.v1.result_pb2 import Claim

TRIP = "The train was 84 euros. / The hostel was 131 euros."
BUDGET = f"{TRIP} / The budget is 200 euros."
LEAVE = "Mia has 28 days of leave. / She has taken 11 days."
OFFER = "The coat is 80 euros. / Members get 15% off."
DUE = "It was sent on 28 March 2031. / Pay in 10 days."
TABLE = "Figures are in thousands. / | | 2031 | 2030 | / | Margin | (1,204) | $2,950 |"


def givens(quotes, question="What is the answer to this?"):
    return Givens(question, quotes.split(" / ") if quotes else [], days=[date(2031, 5, 20)])


@pytest.mark.parametrize(
    ("quotes", "working", "text"),
    [
        (TRIP, "84 + 131 = 215", "It came to 215 euros."),
        (TRIP, "215 = 84 + 131", "Two hundred and fifteen euros: €84 and €131."),
        (TRIP, "(84 + 131) / 2 = 107.5", "The two cost 107.50 euros on average."),
        (TRIP, "84 ÷ (84 + 131) ≈ 0.39", "The train was 39% of the 215 euros."),
        (TRIP, "84 / 131 * 100 = 64.12", "The train was about 64 per cent of the hostel."),
        (TRIP, "84 - 131 = -47", "The train was 47 euros cheaper."),
        (TRIP, "84 < 131", "The train cost less."),
        (f"{TRIP} / The budget is 200.", "84 + 131 - 200 = 15", "At 215 euros it is 15 over the budget."),
        (TABLE, "-1204 - 2950 = -4154", "The margin fell by $4.15 million in 2031."),
        (TABLE, "(-1,204 + 2,950) / 2 = 873", "It averaged 873 thousand."),
        (TABLE, "2950000 - 1204000 = 1746000", "Together they make $1.7m."),
        ("Sales were 2.5 million. / Costs were 900k.", "2500000 - 900000 = 1600000", "The profit was 1.6 million."),
        ("Sales were £2.5m. / Costs were £0.9m.", "2.5 - 0.9 = 1.6", "The profit was £1.6m."),
        ("The net price is 250. / VAT is 19%.", "250 * 1.19 = 297.5", "It is 297.50 with VAT."),
        ("The net price is 250. / VAT is 19%.", "250 * (1 + 19 / 100) = 297.5", "It is 297.50 with VAT."),
        ("The price is 80. / Members get fifteen percent off.", "80 * (100 - 15) / 100 = 68", "Members pay 68."),
        ("| Rate | 3.8% | 4.4% |", "(3.8 + 4.4) / 2 = 4.1", "It averaged 4.1%."),
        ("| Rate | 3.8% | 4.4% |", "4.4 - 3.8 = 0.6", "It rose by 0.6 percentage points."),
        ("| Staff | 150 | 120 |", "150 / 120 - 1 = 0.25", "It grew by 25%."),
        ("Die Miete ist 1.200 Euro. / Der Strom ist 85,50 Euro.", "1200 + 85.5 = 1285.5", "Es sind 1.285,50 Euro."),
        ("Le loyer est de 1\u202f200,50 € pour le mois.", "1200.5 * 12 = 14406", "Le loyer est de 14 406 € par an."),
        ("Der Preis ist CHF 12'500.", "12500 / 4 = 3125", "Das sind CHF 3'125 im Quartal."),
        ("The fee is ₹1,20,000. / The grant is 2 lakh.", "200000 - 120000 = 80000", "₹80,000 is left."),
        ("预算是3.5万元。 / 已经花了八千元。", "35000 - 8000 = 27000", "还剩2.7万元。"),
        ("Er hat fünfundzwanzig Tage. / Er nahm acht.", "25 - 8 = 17", "Er hat noch siebzehn Tage."),
        ("The shift starts at 8:30. / It ends at 5 pm.", "17 - 8.5 = 8.5", "It lasts 8.5 hours."),
        ("A box holds a dozen eggs. / We sold nine boxes.", "12 * 9 = 108", "We sold 108 eggs."),
        ("It was sent on March 28, 2031. / Pay within 10 days.", "2031-03-28 + 10 = 2031-04-07", "Pay by 7 April."),
        ("Sie kam am 28.03.2031.", "2031-05-20 - 2031-03-28 = 53", "Das ist 53 Tage her."),
        ("Llegó el 3 de mayo de 2031. / Dura dos semanas.", "2031-05-03 + 2 weeks = 2031-05-17", "El 17 de mayo."),
        ("Notice came on 30 November 2030. / It takes 3 months.", "2030-11-30 + 3 months = 2031-02-28", "2031-02-28."),
        ("It runs from 3 June to 7 June 2031.", "2031-06-07 - 2031-06-03 + 1 = 5", "It lasts five days."),
        ("It is due on 2031年5月2日.", "2031-05-20 > 2031-05-02", "Yes, it is overdue."),
        ("It starts at 9:15. / It ends at 11:00.", "11 * 60 - (9 * 60 + 15) = 105", "It lasts 105 minutes."),
        ("It is due within a week. / It took 9 days.", "9 - 7 = 2", "It was 2 days late."),
        ("A box holds 12 jars. / We have 50.", "50 / 12 = 4.17", "That makes 4.17, so you need 5 boxes."),
        ("A lamp can be returned within 30 days. / It came 41 days ago.", "41 > 30", "A lamp cannot be returned."),
        ("Mo was born in 1990.", "2031 - 1990 = 41", "Mo turns 41 in 2031."),
        ("The lease runs for three years. / We moved in 20 months ago.", "36 - 20 = 16", "It has 16 months left."),
        ("The desk is 1.4 m wide. / The gap is 135 cm.", "140 > 135", "The desk does not fit."),
        ("The desk is 1.4 m wide. / The gap is 135 cm.", "1.4 - 1.35 = 0.05", "It is 5 cm too wide."),
        ("The tent weighs 2.3 kg. / The pegs weigh 400 g.", "2.3 + 0.4 = 2.7", "They weigh 2.7 kg."),
        ("The quota is 2 GB. / We use 1,500 MB.", "2048 - 1500 = 548", "548 MB are free."),
        ("A stamp is 85 cents. / A card is $2.", "2 + 0.85 = 2.85", "They cost $2.85."),
        ("Die Frist ist zwei Wochen. / Es sind 9 Tage vergangen.", "14 - 9 = 5", "Es bleiben 5 Tage."),
        ("The bus takes 50 minutes. / The ferry takes 85 minutes.", "50 + 85 = 135", "It takes 2 hours 15 minutes."),
        ("The bus takes 50 minutes. / The ferry takes 85 minutes.", "50 + 85 = 135", "It takes 2.25 hours."),
        ("The film is 1 hour and 40 minutes. / The break is 20 minutes.", "100 + 20 = 120", "It takes two hours."),
        ("A van seats 8. / We are 19.", "19 / 8 = 2.375", "You need 3 vans."),
        ("A ticket is 8 euros. / We have 30 euros.", "30 / 8 = 3.75", "You can buy 3 tickets."),
        ("Uma came in June 2020. / Vic came in April 2021.", "2020-06-01 < 2021-04-01", "Uma came first."),
        ("Uma is here. / Vic is here. / Wes is here.", "1 + 1 + 1 = 3", "Three are here."),
        ("It was sent on 28 March 2031. / Pay in 10 days.", "2031-03-28 + 10 = 2031-04-07", "Pay by Monday, 7 April."),
        ("It ran for 5,400 seconds.", "5400 / (60 * 60) = 1.5", "It ran for 1.5 hours."),
        ("It was sent on 28 March 2031. / Pay in three weeks.", "2031-03-28 + 21 = 2031-04-18", "Pay by 18 April."),
        (f"{TRIP} / The budget is 200.", "84 + 131 > 200", "At 215 euros it is 15 over the budget."),
        ("It is due on 2 May 2031.", "2031-05-20 > 2031-05-02", "It is 18 days overdue."),
        ("The meal was $60. / Service is 12.5%.", "$60 * 12.5% = $7.50", "Service is $7.50."),
        (TRIP, "84 / 131 = 64.1%", "The train was 64.1% of the hostel."),
        ("He drives 40 km a day, Monday to Friday.", "40 * 5 = 200", "He drives 200 km a week."),
        ("The cat weighs 9 pounds.", "9 * 0.4536 = 4.08", "It weighs about 4.1 kg."),
        ("Mo is 35.", "2031 - 35 = 1996", "Mo was born in 1996."),
        ("The lease runs for three years.", "2031 + 3 = 2034", "It ends in 2034."),
        (TRIP, "84 + 131 = 215", "No, it is not 131 euros but 215."),
        (TRIP, "84 + 131 = 215", "It cost no more than 215 euros."),
        (TRIP, "(84 + 131) / 2 = 107.5", "They cost more than 107 euros on average."),
        ("We have 25 seats. / Eight are taken.", "25 - 8 = 17", "The number not taken is 17."),
        ("It was sent on 28 March 2031. / Pay in 10 days.", "2031-03-28 + 10 = 2031-04-07", "Not due until 7 April."),
        ("The fee is 40 euros. / The voucher is 40 euros.", "40 - 40 = 0", "You pay nothing."),
        ("The fee is 40 euros. / The voucher is 40 euros.", "40 >= 40", "The voucher covers it."),
        ("The desk is 1.4 m wide. / The gap is 140 cm.", "140 <= 140", "The desk just fits."),
        ("There are 10 cakes. / We are 3.", "10 / 3 = 3", "That is about 3 each."),
        ("One lamp failed. / We tested 30.", "1 / 30 = 0.03", "3% failed."),
        (TRIP, "131 - 84 = 47", "The hostel was dearer."),
        (TRIP, "Total: 84 euros + 131 euros = 215 euros.", "If you don't mind paying 215 euros, go."),
        (OFFER, "80 x 0.85 = 68", "Members pay 68 euros, a saving of 12 euros."),
        (OFFER, "80 - 80 * 0.15 = 80 - 12 = 68", "Members pay 68 euros."),
        (OFFER, "80 * 0.15 = 12; 80 - 12 = 68", "The discount is 12 euros, so members pay 68."),
        (BUDGET, "84 + 131 = 215 > 200", "The total is 215 euros, which is over the budget of 200."),
        (BUDGET, "84 + 131 = 215\n215 > 200", "No, 215 euros is not within the 200 euro budget."),
        (BUDGET, "84 + 131 = 215", "215 euros is 15 euros over the 200 euro budget."),
        (BUDGET, "200 - (84 + 131) = -15", "It is 15 euros above the budget."),
        (BUDGET, "84 + 131 - 200 = 15", "The 15 euros are over the 200 euro budget."),
        (BUDGET, "200 - 84 = 116", "The train is 116 euros under budget."),
        (LEAVE, "28 - 11 = 17", "Mia still hasn't used 17 days."),
        (LEAVE, "28 - 11 = 17", "Her total is 28 days, and 17 are left."),
        ("The books are 84 euros. / Post is 5.", "84 + 5 = 89", "Together they cost 84 euros, or 89 with post."),
        ("It came 41 days ago. / Return it in 30 days.", "41 > 30", "It came 41 days ago and returns are within 30."),
        ("We sold 400. / Then we sold 500.", "(500 - 400) / 400 = 0.25", "Sales rose by 100, or 25%."),
        ("We asked 400. / Of them, 100 agreed.", "100 / 400 = 0.25", "25% agreed."),
        (DUE, "2031-03-28 + 10 = 2031-04-07", "It was sent on the 28th, so pay by the 7th."),
    ],
)
async def test_a_right_calculation_passes(quotes, working, text):
    assert await check_conclusion(Claim(text=text, working=working), givens(quotes), None) == ""


@pytest.mark.parametrize(
    ("quotes", "working", "text", "reason"),
    [
        (TRIP, "84 + 131 = 225", "It came to 225 euros.", "215 on one side"),
        (TRIP, "84 / 131 = 0.65", "It is 0.65.", "does not hold"),
        (TRIP, "84 > 131", "The train cost more.", "does not hold"),
        (TRIP, "84 + 131 + 20 = 235", "It came to 235 euros.", "uses 20"),
        (TRIP, "84 + 131 + 1 = 216", "It came to 216 euros.", "uses 1,"),
        (TRIP, "84 + 131 + 12 = 227", "It came to 227 euros.", "uses 12"),
        (TRIP, "84 + 131 + 100 = 315", "It came to 315 euros.", "uses 100"),
        (TRIP, "(84 + 131) / 3 = 71.67", "It is 71.67 each.", "uses 3"),
        (TRIP, "84 + 13 = 97", "It came to 97 euros.", "uses 13"),
        (TRIP, "84 < 90", "It is within the limit.", "uses 90"),
        (TRIP, "999 = 999", "It came to 999 euros.", "uses 999"),
        (TRIP, "100 * 12 = 1200", "It came to 1200 euros.", "no number from its quotes"),
        (TRIP, "84 + 131 = 215", "It came to 251 euros.", "says 251"),
        (TRIP, "84 + 131 = 215", "It came to two hundred and fifty euros.", "says 250"),
        (TRIP, "131 / 84 = 1.56", "It was 1 times as much, or 2.", "reports something else"),
        (TRIP, "84 + 131 = 215", "It came to 131 euros.", "reports something else"),
        (TRIP, "84 + 131 = 215", "It came to 215 million euros.", "says 215 million"),
        (TRIP, "84 + 131 = 215", "It came to 215 euros, plus 30 for meals.", "says 30"),
        (TRIP, "84 + 131 = 215", "It came to -215 euros.", "negative"),
        (TRIP, "84 - 131 = -47", "The train cost 47 euros more.", "negative"),
        (TRIP, "84 / 131 = 0.64", "The train was 0.64% of the hostel.", "reports something else"),
        (TRIP, "84 / 131 * 100 = 64.12", "The train was 6412% of the hostel.", "reports something else"),
        ("The rent is 1,200 euros. / The fee is 3 euros.", "1.2 + 3 = 4.2", "It is 4.2 euros.", "uses 1.2"),
        ("It was sent on 28 March 2031. / Pay in 10 days.", "2031-03-28 + 10 = 2031-04-08", "By 8 April.", "hold"),
        ("It was sent on 28 March 2031. / Pay in 10 days.", "2031-03-27 + 10 = 2031-04-06", "By 6 April.", "03-27"),
        ("It was sent on 28 March 2031. / Pay in 10 days.", "2031-03-28 + 10 = 2031-04-07", "By 7 May.", "7 May"),
        ("It was sent on 28 March 2031. / Pay in 10 days.", "2031-03-28 + 10 = 2031-04-07", "By 28 March.", "else"),
        (TRIP, "84 + 131 = 215", "It came to 215 euros at Hilton.", "Hilton"),
        (TRIP, "84 + 131 = 215", "It came to $215.", "dollars"),
        (TRIP, "84 + 131 = 215", "It came to 215k.", "says 215k"),
        (TRIP, "84 + 131 = 215", "It came to 215m euros.", "says 215m"),
        (TRIP, "84 + 131 = 215", "It came to 215%.", "something else"),
        (TRIP, "84 / 131 = 65%", "The train was 65% of the hostel.", "does not hold"),
        (f"{TRIP} / The budget is 200.", "84 + 131 > 200", "It is 25 over the budget.", "says 25"),
        (TRIP, "84 + 131 = 215", "It came to €215 million.", "says €215 million"),
        ("", "0 = 0", "It was free.", "no number"),
        (TRIP, "84 + 131 + 2 * 10 = 235", "It came to 235 euros.", "makes 20"),
        (TRIP, "84 + 131 > 2 * 100", "It is over the limit.", "makes 200"),
        (TRIP, "1 + 1 + 1 = 3", "There were three.", "uses 1,"),
        ("The lease runs for three years. / The fee is 20 euros.", "36 + 20 = 56", "It is 56 euros.", "uses 36"),
        ("The tent weighs 2.3 kg. / The pegs weigh 400 g.", "2.3 + 4 = 6.3", "They weigh 6.3 kg.", "uses 4"),
        ("It takes 50 minutes. / Then 85 minutes.", "50 + 85 = 135", "It takes 1 hour 35 minutes.", "1 hour 35 min"),
        ("A van seats 8. / We are 19.", "19 / 8 = 2.375", "You need 2 vans.", "something else"),
        ("Uma came in June 2020. / It takes 9 days.", "2020-06-01 + 9 = 2020-06-10", "On 10 June.", "2020-06-01"),
        ("It was sent on 28 March 2031. / Pay in 10 days.", "2031-03-28 + 10 = 2031-04-07", "By Friday.", "Monday"),
        ("It was sent on 28 March 2031. / Pay in 10 days.", "2031-03-28 + 10 = 2031-04-07", "Pay in May.", "says May"),
        ("It was sent on 28 March 2031. / Pay in 10 days.", "2031-03-28 + 10 = 2031-04-07", "Not on 7 April.", "else"),
        (TRIP, "84 + 131 = 215", "It came to one euro.", "something else"),
        (TRIP, "84 + 131 = 215", "It came to nothing.", "something else"),
        (TRIP, "84 + 131 = 215", "The trip was free.", "something else"),
        (TRIP, "84 + 131 = 215", "It came to dozens of euros.", "something else"),
        (TRIP, "84 + 131 = 215", "It did not cost 215 euros.", "something else"),
        (TRIP, "84 + 131 = 215", "It doesn't come to €215.", "something else"),
        (TRIP, "84 + 131 = 215", "Es sind nicht 215 Euro.", "something else"),
        (TRIP, "84 + 131 = 215", "It cost less than 215 euros.", "something else"),
        (TRIP, "84 + 131 > 131", "It came to 131 euros.", "both sides"),
        (TRIP, "84 + 131 = 131 + 84", "It came to 84 euros.", "both sides"),
        (TRIP, "84 + 131 + 2031 = 2246", "It came to 2246 euros.", "uses 2031"),
        (TRIP, "84 * 2031 = 170604", "It came to 170604 euros.", "uses 2031"),
        (TRIP, "84 / 131 = 1", "It was 1 euro.", "something else"),
        (TRIP, "84 / 131 = 0.6", "The train was 60% of the hostel.", "something else"),
        ("A van seats 8. / We are 19.", "19 / 8 = 2", "You need 2 vans.", "something else"),
        (LEAVE, "28 - 11 = 17", "Mia has 17 weeks left.", "another unit"),
        (LEAVE, "28 - 11 = 17", "Mia has 17 months left.", "another unit"),
        (LEAVE, "28 - 11 = 17", "Mia has one day left.", "something else"),
        (TRIP, "84 + 131 = 215", "It came to 215 cents.", "another unit"),
        (DUE, "2031-05-20 - 2031-03-28 = 53", "That was 53 weeks ago.", "another unit"),
        (DUE, "2031-03-28 + 10 = 2031-04-07", "Pay by the 10th.", "day 10"),
        (TRIP, "84 + 131 = 215", "The train was 215 euros and the total is 84 euros.", "as the total"),
        (BUDGET, "84 + 131 > 200", "Together they cost 200 euros.", "as the total"),
        (BUDGET, "84 + 131 > 200", "At 215 euros it is within the budget of 200.", "wrong way"),
        (BUDGET, "84 + 131 = 215", "It is 215 euros, which is less than the 200 euro budget.", "wrong way"),
        (TRIP, "84 < 131", "The train's 84 euros exceed the 131 of the hostel.", "wrong way"),
        (BUDGET, "84 + 131 - 200 = 15", "It is 15 euros under the budget.", "other side"),
        (BUDGET, "200 - 84 = 116", "The train is 116 euros over the 200 euro budget.", "other side"),
        (OFFER, "80 - 15 = 65", "Members pay 65 euros.", "percentage"),
        (OFFER, "80 - 80 * 0.15 = 80 - 13 = 68", "Members pay 68 euros.", "does not hold"),
        (OFFER, "80 * 0.25 = 20; 80 - 20 = 60", "Members pay 60 euros.", "uses 0.25"),
        (OFFER, "80 * 0.15 = 13; 80 - 13 = 67", "Members pay 67 euros.", "does not hold"),
        (TRIP, "7 * 9 = 63; 84 + 131 = 215", "It came to 215 euros.", "no later step"),
        (TRIP, "84 + 131 = 215 > 190", "It is over the limit.", "uses 190"),
    ],
)
async def test_a_slip_an_invented_operand_and_a_misreport_are_named(quotes, working, text, reason):
    assert reason in await check_conclusion(Claim(text=text, working=working), givens(quotes), None)


@pytest.mark.parametrize("question", ["How much was the trip?", "What did it cost?", "Wie viel kostet es?"])
async def test_a_claim_must_state_the_amount_that_was_asked_for(question):
    claim = Claim(text="It was next to no money.", working="84 + 131 = 215")
    assert "something else" in await check_conclusion(claim, givens(TRIP, question), None)


@pytest.mark.parametrize(("question", "passes"), [("What is the total?", False), ("Is the total above 84?", True)])
async def test_a_comparison_gives_no_total(question, passes):
    claim = Claim(text="The total is 131 euros.", working="84 < 131")
    assert (await check_conclusion(claim, givens(TRIP, question), None) == "") == passes


@pytest.mark.parametrize(("short", "passes"), [("Up 47 euros", True), ("Down 47 euros", False), ("47 cents", False)])
def test_a_short_answer_keeps_its_claims_direction_and_unit(short, passes):
    claim = Claim(text="The cost rose by 47 euros.", working="131 - 84 = 47")
    assert (check_short_answer(short, claim, givens(TRIP)) == "") == passes


async def test_a_denial_that_the_question_has_is_no_misreport():
    claim = Claim(text="We did not refund 47 euros.", working="131 - 84 = 47")
    assert await check_conclusion(claim, givens(TRIP, "How much was not refunded?"), None) == ""


async def test_operands_may_all_come_from_the_question():
    claim = Claim(text="It is 12.", working="80 * 0.15 = 12")
    assert await check_conclusion(claim, givens("", "What is 15% of 80?"), None) == ""


@pytest.mark.parametrize(("short", "passes"), [("215 euros", True), ("Yes", True), ("131", False), ("251", False)])
def test_a_short_answer_with_a_number_gives_the_result(short, passes):
    claim = Claim(text="It came to 215 euros: 84 and 131.", working="84 + 131 = 215")
    assert (check_short_answer(short, claim, givens(TRIP)) == "") == passes


@pytest.mark.parametrize(
    ("text", "short", "passes"),
    [
        ("Each paid 53.75 euros.", "53 euros", False),
        ("Each paid 53.75 euros.", "53.75 dollars", False),
        ("That is 53.75, so each paid 53 euros.", "53 euros", True),
    ],
)
def test_a_short_answer_rounds_no_further_than_its_claim(text, short, passes):
    claim = Claim(text=text, working="(84 + 131) / 4 = 53.75")
    assert (check_short_answer(short, claim, givens(TRIP)) == "") == passes


@pytest.mark.parametrize(("short", "passes"), [("Uma", True), ("Neither", True), ("The elder", True), ("Wes", False)])
def test_a_short_answer_names_no_stranger(short, passes):
    given = givens("Uma is 40. / Vic is 30.", "Who is older?")
    assert (check_short_answer(short, Claim(text="Uma is older."), given) == "") == passes


@pytest.mark.parametrize(
    ("quotes", "text", "passes"),
    [
        ("The cover lasts three years.", "It lasts 36 months.", True),
        ("The cover lasts three years.", "It lasts 30 months.", False),
        ("The walk takes 90 minutes.", "It takes 1 hour and 30 minutes.", True),
        ("| Tenure | 6 years | 7 months |", "It is 6 years and 7 months.", True),
        ("The mill closed in 1968.", "It closed in the 1960s.", True),
        ("The mill closed in 1970.", "It closed in the 1960s.", False),
        ("The fund holds 1,250,000 euros.", "There are 3 funds.", False),
        ("Доставка занимает пять дней.", "Delivery takes 5 days.", True),
        ("Доставка занимает пять дней.", "Delivery takes 6 days.", False),
        ("Die Messe ist am Montag um 9 in Köln.", "The fair is on Monday at 9 in Cologne.", True),
    ],
)
async def test_a_quantity_may_be_restated_without_a_working(quotes, text, passes):
    assert (await check_conclusion(Claim(text=text), givens(quotes), None) == "") == passes


@pytest.mark.parametrize(
    "working",
    [
        "len('abc') = 3",
        "9 ** 9 ** 9 = 1",
        "1e3 = 1000",
        "84 + 131",
        "84 < 131 > 100",
        "84 trains + 131 hostels = 215",
        ";",
        "84 / 0 = 0",
        "2031-02-30 + 1 = 2031-03-01",
        "2031-02-03 * 2 = 4",
        "2031-02-03 + 2031-02-03 = 4",
        "2031-02-03 + 99999999999999 = 2031-02-03",
        "2031-02-03 < 5",
        f"{'(' * 500}1{')' * 500} = 1",
        "1 + " * 1000 + "1 = 1001",
    ],
    ids=lambda working: working[:30],
)
def test_what_is_no_working_is_refused(working):
    with pytest.raises(BadWorking):
        redo(working)


PIECES = [*"0179+-*/()=<>., %$:;x", "2031-03-28", "1,200", " years", " million", "三十", "twelve", "٣", " May ", "pm"]
PIECES += [" days ", " hours ", "1990s", " 000"]
ODD = st.lists(st.sampled_from(PIECES), max_size=14).map("".join)


@settings(derandomize=True, deadline=None, max_examples=300)
@given(quote=ODD, working=ODD | st.just("1 + 1 = 2"), text=ODD)
async def test_any_reply_is_judged_without_a_crash(quote, working, text):
    assert isinstance(await check_conclusion(Claim(text=text, working=working), givens(f"1 / {quote}"), None), str)
