# Documents and claims about them, model-written and model-labelled, for fit_verification.py.
# In a claim, {a|b|!c} lists alternatives: a is the base wording, b keeps the claim supported, and c makes it unsupported.
- document: >-
    Harlow town council voted 7 to 4 on Tuesday night to close the Mill Street bridge to cars for eighteen months.
    Engineers found cracks in two of its five piers during an inspection in March. Pedestrians and cyclists will still be
    able to cross. "Nobody wants this, but we cannot wait for another winter," said the mayor, Denise Okafor. The repairs
    are expected to cost £3.2 million, of which the county will pay half. Shop owners on the east bank fear that they will
    lose customers, and have asked for a cut in business rates. A free shuttle bus will run every twenty minutes from June.
    The bridge was built in 1911 and carries about 9,000 vehicles a day.
  claims:
    - "The Mill Street bridge will be {closed|shut|!opened} to {cars|motor traffic|!cyclists} for {eighteen months|a year and a half|!eight weeks} after engineers {found|discovered|!ruled out} cracks."
    - "The {county|county authority|!national government} will {cover|fund|!refuse to pay} half of the {£3.2 million|!£5.8 million} repair bill."
    - "Local {shop owners|retailers|!teachers} are {worried|concerned|!relaxed} about losing trade and want {lower|reduced|!higher} rates{|! and free parking}."
    - "A {free|no-cost|!paid} shuttle bus {will|is going to|!will not} start in {June|!September}."
- document: |-
    Priya: are we still on for dinner friday?
    Tom: ugh, I have to work late, the audit got moved up
    Priya: saturday then? I can book that Thai place by the station
    Tom: saturday works! 7:30?
    Priya: perfect. Should I invite Megan?
    Tom: sure, but she's vegetarian now so check the menu
    Priya: will do. btw you still have my umbrella
    Tom: oops, I'll bring it, promise
    Priya: thanks, see you then
  claims:
    - "Tom {can't|is unable to|!can} have dinner on Friday because {he has to work late|of his job|!he is sick}."
    - "Priya and Tom {will meet|are getting together|!won't meet} on {Saturday|Saturday evening|!Sunday} at a {Thai|!Mexican} restaurant."
    - "Priya will {invite|ask|!avoid} Megan, who {is a vegetarian|doesn't eat meat|!loves steak}."
    - "{Tom|!Megan} {promises|agrees|!refuses} to {return|bring back|!sell} Priya's {umbrella|!laptop}."
- document: >-
    Thank you, and good morning everyone. Revenue for the third quarter was $412 million, up 9% from a year ago, driven by
    strong demand for our irrigation products. Gross margin fell to 31.5% as steel and freight costs continued to rise.
    Diluted earnings per share were $1.14, compared with $1.02 last year. We generated $58 million of free cash flow and
    used $20 million to buy back shares. Our European segment was weaker than we had planned, with sales down 4%. We
    completed the purchase of Aquatec in August, and the integration is on schedule. Given our backlog, we are raising our
    full-year sales outlook to between $1.62 billion and $1.65 billion. The board declared a dividend of 30 cents a share.
  claims:
    - "The company's {third-quarter|Q3|!first-quarter} revenue {rose|increased|!declined} {9%|!15%} to $412 million, helped by {strong|robust|!weak} irrigation demand."
    - "{Higher|Rising|!Lower} steel and {freight|shipping|!labor} costs {reduced|hurt|!improved} the gross margin."
    - "Earnings per share {grew|climbed|!dropped} to {$1.14|!$1.41}, while sales in {Europe|!Asia} {declined|fell|!surged}."
    - "Management {raised|lifted|!cut} its {full-year|annual|!five-year} sales {forecast|guidance} and announced a dividend{|! and a round of layoffs}."
- document: >-
    We study whether short naps improve memory in older adults. Ninety-six volunteers aged 65 to 80 learned a list of word
    pairs and were then randomly assigned to a 40-minute nap or to quiet rest. Recall was tested two hours later and again
    after one week. The nap group recalled 18% more pairs at the first test, and the advantage was still present, though
    smaller, after a week. The benefit correlated with the amount of slow-wave sleep, but not with total sleep time. Naps
    had no effect on reaction time or on the following night's sleep. Our sample excluded people with dementia, so the
    results may not apply to them.
  claims:
    - "The study {finds|shows|!fails to show} that a {short|brief|!long} nap {improves|boosts|!impairs} word recall in {older adults|the elderly|!children}."
    - "The {benefit|improvement|!decline} was {linked|related|!unrelated} to slow-wave sleep and {lasted|persisted|!vanished} for a week."
    - "Napping {did not affect|had no impact on|!greatly slowed} reaction time{|! but raised blood pressure}."
    - "People with {dementia|!diabetes} were {excluded from|left out of|!included in} the {trial|experiment}."
- document: |-
    Subject: Cutting your invoice backlog

    Hi Mr. Alvarez,

    I noticed that Northfield Dental opened two new clinics this year. Congratulations! Growth like that usually means a lot more paperwork.
    Ledgerly scans supplier invoices, matches them to purchase orders and sends them for approval automatically. Our customers cut processing time by 60% on average, and setup takes less than a week.
    It connects to QuickBooks and Xero. Until the end of May we are offering new customers three months free.
    Would you have 15 minutes on Thursday for a short demo?

    Best regards,
    Hannah Weiss
  claims:
    - "{Hannah|Hannah Weiss|!Laura} {congratulates|compliments|!criticizes} Mr. Alvarez on {opening|launching|!closing} {two|!five} clinics."
    - "Ledgerly {automates|speeds up|!complicates} {invoice|supplier invoice|!payroll} processing and {works|integrates|!is incompatible} with QuickBooks."
    - "New customers get {three months|!one year} {free|at no charge|!at half price} until the end of {May|!July}."
    - "The email {asks for|proposes|!cancels} a {short|15-minute|!two-hour} demo on Thursday{|! at their head office}."
- document: |-
    Project Manager: Okay, so the main thing today is the casing. We have a budget of twelve euros a unit.
    Industrial Designer: Titanium is out then. I'd go for rubber, it survives being dropped.
    Marketing: Our survey says young buyers want bright colours, and they really don't care about voice control.
    Project Manager: Good, because the speech chip alone is three euros. Let's drop it.
    User Interface: Can we keep the scroll wheel? It's much easier than buttons for volume.
    Industrial Designer: It fits if we use a normal battery instead of the solar cell.
    Project Manager: Fine. Rubber case, scroll wheel, normal battery. Prototype by next Monday, please.
  claims:
    - "The team {chose|selected|!rejected} a {rubber|!wooden} case because titanium was too {expensive|costly|!fragile}."
    - "They {dropped|abandoned|!added} voice control, which {young|younger|!older} buyers {do not care about|are indifferent to|!demand}."
    - "The device will {have|include|!lack} a scroll wheel and a {normal|standard|!solar} battery."
    - "The {project manager|manager|!customer} {wants|expects|!does not need} a prototype by next {Monday|!month}."
- document: >-
    You may return most items within 30 days of delivery for a full refund. Items must be unused and in their original
    packaging. Underwear, earrings and personalised goods cannot be returned unless they are faulty. Return shipping is free
    for members; everyone else pays a flat fee of $6, which we deduct from the refund. Refunds go to the original payment
    method and take five to seven business days after the parcel reaches our warehouse. If you received the item as a gift,
    we issue store credit instead. We do not offer direct exchanges, so please place a new order for another size.
  claims:
    - "Customers have {30 days|thirty days|!90 days} to {send back|return} {unused|new|!worn} items."
    - "{Members|!All customers} {do not pay|pay nothing|!pay extra} for return shipping."
    - "Gifts are refunded {as store credit|with a credit for the store|!in cash}, and exchanges are {not available|not offered|!available}."
    - "A refund {arrives|is paid|!is denied} within {seven business days|!24 hours} of the parcel reaching the warehouse{|!, with a discount voucher}."
- document: >-
    Riverside came from two goals down to beat Ashton United 3-2 on Sunday and move to the top of the league. Ashton led at
    half-time through Marco Bellini and a penalty from Sam Oduya. The match turned in the 58th minute, when their goalkeeper
    was sent off for handling outside the box. Substitute Kenji Mori scored twice in six minutes, and captain Luke Farrell
    headed the winner in stoppage time. "I have never been prouder of them," said coach Ana Ribeiro. Ashton have now lost
    four games in a row and are two points above the relegation zone. Riverside visit Dunmore next week without defender Paul
    Keane, who injured his knee.
  claims:
    - "Riverside {defeated|won against|!lost to} Ashton United after {trailing|being behind|!leading} at half-time and are now {first|top|!last} in the league."
    - "{Kenji Mori|Substitute Mori|!Marco Bellini} scored {two goals|twice|!a hat-trick} after Ashton's {goalkeeper|keeper|!captain} was {sent off|dismissed|!injured}."
    - "Ashton have {lost|been beaten in|!won} their last {four|!six} matches{|! and have fired their coach}."
    - "Paul Keane will {miss|be absent from|!start} the next game because of {a knee injury|an injury|!a suspension}."
- document: |-
    Agent: Thanks for taking my call. How are you handling deliveries at the moment?
    Customer: We have eleven vans and we plan the routes on a whiteboard, honestly. It takes my dispatcher two hours each morning.
    Agent: Our planner does that in about five minutes, and most fleets save around 15% on fuel.
    Customer: Sounds good, but what does it cost? We tried another tool last year and the drivers hated the app.
    Agent: It's $29 per van per month. There's a two-week trial, and we train the drivers at no charge.
    Customer: That's more than I hoped. I need to talk to my business partner first.
    Agent: Of course. I'll email a quote today and call you back on Wednesday.
  claims:
    - "The customer plans routes for {eleven|11|!forty} vans {by hand|manually|!with software}, which takes {two hours|!ten minutes} a day."
    - "The agent says that the planner {saves|reduces|!wastes} fuel and costs {$29|!$49} per van each {month|!week}."
    - "The customer is {concerned|hesitant|!delighted} about the price and {wants|needs|!declines} to consult a {partner|business partner|!lawyer}."
    - "The agent will {send|email|!withhold} a quote and {follow up|call again|!visit} on Wednesday."
- document: >-
    So when I started keeping bees, I thought the honey was the whole point. And, you know, the first year I got nothing. I
    lost both hives over the winter, and it turned out it was mites, not the cold. That was a hard lesson. So I joined a club,
    and this retired postman called Walter took me under his wing. He taught me to count mites every month and to leave the
    bees a lot more honey than I wanted to. Now I have fourteen hives on a hospital roof, and city bees actually do better
    than country ones, because there is such a variety of flowers and less pesticide. My advice is, don't buy anything until
    you've spent a season with someone else's bees.
  claims:
    - "The speaker {lost|failed to keep|!sold} two hives in the first {winter|year|!week} because of {mites|parasites|!the cold}."
    - "A {retired|former|!young} {postman|mail carrier|!professor} named Walter {taught|mentored|!discouraged} the speaker."
    - "According to the speaker, bees {do better|thrive more|!do worse} in cities, where flowers are more {varied|diverse|!scarce}."
    - "Beginners are {advised|encouraged|!forbidden} to {gain experience|practise} {before|prior to|!after} buying equipment{|! and to get a licence}."
- document: >-
    The outage began at 09:42 UTC, when an expired certificate caused the payment gateway to reject all requests. Monitoring
    did not alert anyone, because the health check used a separate internal endpoint. A customer reported the problem at
    10:05, and the on-call engineer installed a new certificate at 10:51. About 4,300 orders failed in that time. No card
    data was exposed and nobody was charged twice. The renewal job had been disabled during a migration in January and was
    never turned back on. We have re-enabled it, added an alert that fires 21 days before expiry, and pointed the health
    check at the public endpoint.
  claims:
    - "Payments {failed|were rejected|!succeeded} for about an hour because of an expired {certificate|!password}."
    - "The problem was {first reported|noticed|!caused} by a {customer|client|!hacker}, since monitoring {stayed silent|raised no alert|!raised many alerts}."
    - "{Roughly|Around} {4,300|!43,000} orders were affected, {but no card data was|and card data was not|!and card data was} {leaked|exposed}."
    - "The team has {turned on|restored|!removed} the renewal job and {added|created|!deleted} an expiry alert{|! and hired a second engineer}."
- document: >-
    Take one 250 mg tablet twice a day with food for seven days. Finish the course even if you feel better. Do not take this
    medicine if you are allergic to penicillin. Common side effects are nausea, diarrhoea and headache, and they usually pass
    within a few days. Stop and call a doctor at once if you develop a rash or have trouble breathing. The tablets can make
    warfarin act more strongly, so tell your doctor if you use it. If you miss a dose, take it as soon as you remember, but
    never take two at the same time. Store below 25 °C and out of the reach of children.
  claims:
    - "Patients should take the tablets {twice|two times|!four times} daily {with meals|with food|!on an empty stomach} for {a week|seven days|!a month}."
    - "The medicine is {unsuitable|not suitable|!safe} for people with a {penicillin|!peanut} allergy."
    - "Nausea and {headaches|diarrhoea|!hair loss} are {common|frequent|!rare} side effects that are usually {temporary|short-lived|!permanent}."
    - "The drug {can strengthen|may increase|!can weaken} the effect of {warfarin|!insulin}."
