# The templates and word lists of behaviour.py. A model wrote them, so the pairs are model-labelled.
# For measurement only: keep these sentences, names and verbs out of training generators.

# Every person name in the benchmark.
names: [Anselm, Bronwen, Casimir, Delphine, Evander, Fenella, Gideon, Henrike, Isidore, Jolanta, Kwabena, Leocadia,
  Matthias, Niamh, Oswin, Perpetua, Quentin, Rosalind, Soren, Thandiwe, Ulrich, Vesna, Wendell, Ximena, Yevgenia,
  Zoltan, Ambrose, Cordelia, Dashiell, Eulalia, Farouk, Griselda, Hamish, Imogen, Lysander, Marisol, Nkechi, Ottilie,
  Radomir, Sunniva, Tancred, Winifred, Abernathy, Castellanos, Lindqvist, Okonkwo, Thackeray, Villanueva]

# Every past-tense verb of the name and roles templates, except the auxiliary "was".
verbs: [acquitted, admonished, appraised, audited, bandaged, berated, blackmailed, calibrated, chaired, chauffeured,
  commended, compensated, composed, countersigned, debriefed, defrauded, disinherited, dislocated, endorsed,
  escalated, evicted, forfeited, heckled, inherited, interrogated, invoiced, libelled, mentored, misplaced, misquoted,
  narrated, nominated, notarised, outbid, outscored, overcharged, overruled, overtook, plagiarised, rebuked,
  reimbursed, reprimanded, resuscitated, reupholstered, reverted, sedated, shortlisted, snubbed, startled, subpoenaed,
  sutured, tutored, underpaid, unloaded, vaccinated, vetoed]

# A template is [premise, paraphrase, options...]. The hypothesis is in turn the clause between < and >, the
# paraphrase, and the whole premise. {a} and {b} are names and {n} is an integer.
# number, unit, date: {x} is changed. The option is a list of values, or a pattern with "#" for each digit.
# name: {a} is replaced by a name that is not in the premise.
# roles: {a} and {b} are swapped. The options are the values of {verb} and, optionally, parties that replace the names.
templates:
  number:
    - ["<The outstanding balance on your account is {x}>, payable by bank transfer.", "Your account has an outstanding balance of {x}.", "$#,###"]
    - ["After the latest update, <the installer exits with error code {x}> on every laptop in the sales office.", "The installer is exiting with error code {x}.", "###"]
    - ["On admission <the patient's resting pulse was {x}>, and she reported no chest pain.", "The patient had a resting pulse of {x}.", "1##"]
    - ["<The container's gross weight is {x} kg>, which matches the bill of lading.", "The container has a gross weight of {x} kg.", "1#,###"]
    - ["<Turnout in the regional election was {x} percent> despite heavy rain across the northern districts.", "The regional election had a turnout of {x} percent.", "##"]
    - ["Under this agreement <the monthly rent is {x}>, excluding utilities and parking.", "The rent is {x} per month.", "£#,##0"]
    - ["Just so you know, <we're staying in room {x}>.", "The room we're staying in is room {x}.", "###"]
    - ["<The fund's annual management fee is {x}>, which is deducted from net assets before returns are reported to investors.", "The fund has an annual management fee of {x}.", "1.##%"]
    - ["<The production cluster runs version {x}> of the database.", "Version {x} is running on the production cluster.", "#.#"]
    - ["<{a} is {x} years old> and lives near the harbour.", "{a} is aged {x}.", "##"]
    - ["Because of maintenance on the main line, <the express to Aberdeen leaves from platform {x}> this evening.", "The express to Aberdeen departs from platform {x}.", "1#"]
    - ["<The insurer's net loss for the quarter was {x} million>, largely because of storm claims, and its shares closed lower.", "The insurer had a net loss of {x} million for the quarter.", "€##.#"]
    - ["<The jury consists of exactly {x} members>, all appointed by the festival.", "There are exactly {x} members on the jury.", [three, four, five, six, seven, eight, nine, eleven, twelve]]
    - ["The lab report shows that <the sample's pH is {x}>.", "The sample has a pH of {x}.", "#.#"]
    - ["<The customer's order number is {x}>; she says that the lamp arrived with a cracked base and would like a replacement.", "The customer has order number {x}.", "#####"]
    - ["<The town's population was {x}> at the last census.", "The town had a population of {x}.", "##,###"]
    - ["The parties have agreed in writing that <the deposit equals {x} of the purchase price>.", "The deposit is {x} of the purchase price.", "##%"]
    - ["<{a} finished the marathon in {x} place>, just ahead of a teammate.", "{a} came {x} in the marathon.", [second, third, fourth, fifth, sixth, seventh, eighth, ninth, tenth]]
    - ["I checked this morning and <the thermostat is set to {x} degrees>.", "The thermostat setting is {x} degrees.", "2#"]
    - ["In a trial run at several teaching hospitals, <the median age of participants was {x}>, and most of them were non-smokers.", "The participants had a median age of {x}.", "4#.#"]
  unit:
    - ["<The prescribed dose of the anticoagulant is {n} {x}>, to be swallowed with water.", "The anticoagulant is prescribed at a dose of {n} {x}.", [micrograms, milligrams, grams]]
    - ["<The crate weighs {n} {x}> including its packaging.", "The weight of the crate is {n} {x}.", [kilograms, pounds, tonnes, ounces]]
    - ["Under section four, <the notice period is {n} {x}> for both parties.", "There is a notice period of {n} {x}.", [days, weeks, months]]
    - ["The user cannot send the message because <the attachment's size is {n} {x}>.", "The attachment is {n} {x} in size.", [KB, MB, GB, TB]]
    - ["<The trail is {n} {x} long> and ends at a waterfall.", "The length of the trail is {n} {x}.", [miles, kilometres, yards]]
    - ["<The transfer fee is {n} {x}>, whatever the size of the payment.", "The fee for a transfer is {n} {x}.", [euros, dollars, francs, yen, pesos]]
    - ["The incident is now closed: <the outage's total duration was {n} {x}>, and no customer data was lost.", "The outage had a total duration of {n} {x}.", [seconds, minutes, hours, days]]
    - ["<The tank's capacity is {n} {x}>, and it is nearly empty.", "The tank has a capacity of {n} {x}.", [litres, gallons, pints, barrels]]
    - ["The scan shows that <the cyst measures {n} {x} across>, with no sign of inflammation in the surrounding tissue.", "The cyst is {n} {x} across.", [mm, cm, inches]]
    - ["When we got to the cabin, <the temperature was {n} degrees {x}>.", "It was {n} degrees {x}.", [Celsius, Fahrenheit]]
    - ["<The new solar plant is rated at {n} {x}> and supplies several villages in the south of the country.", "The new solar plant has a rating of {n} {x}.", [kilowatts, megawatts, gigawatts]]
    - ["<The plot's area is {n} {x}>, as recorded in the deed.", "The plot has an area of {n} {x}.", [acres, hectares, square metres, square miles]]
    - ["Note that <the recipe's amount of sugar is {n} {x}>.", "The amount of sugar in the recipe is {n} {x}.", [teaspoons, tablespoons, cups, grams]]
    - ["<The locker costs ${n} per {x}>, and the key must be returned to reception.", "The price of the locker is ${n} per {x}.", [hour, day, week, month, year]]
    - ["<The vessel's cruising speed is {n} {x}> when fully loaded.", "The vessel has a cruising speed of {n} {x}.", [knots, mph, km/h]]
    - ["On every node, <the request timeout is set to {n} {x}>, after which the client retries on another server.", "The request timeout is {n} {x}.", [milliseconds, seconds, minutes]]
    - ["Citing persistent inflation, <the central bank raised its rate by exactly {n} {x}>.", "The central bank increased its rate by exactly {n} {x}.", [basis points, percentage points]]
    - ["Believe it or not, <our tortoise is {n} {x} old>.", "Our tortoise is aged {n} {x}.", [days, weeks, months, years]]
    - ["<The infusion bag's volume is {n} {x}>; check the label before use.", "The infusion bag has a volume of {n} {x}.", [ml, cl, dl]]
    - ["The inspector noted that <the pressure in the line was {n} {x}> at the start of the night shift.", "The line had a pressure of {n} {x}.", [psi, bar, kPa]]
  date:
    - ["<The lease expires on {n} {x}> and cannot be renewed.", "The lease ends on {n} {x}.", &months [January, February, March, April, May, June, July, August, September, October, November, December]]
    - ["<{a}'s biopsy is scheduled for {x}>, and the results should follow within a week.", "{a}'s biopsy is planned for {x}.", &weekdays [Monday, Tuesday, Wednesday, Thursday, Friday, Saturday, Sunday]]
    - ["<The cooperative was founded in {x}> by a group of dairy farmers.", "The cooperative was established in {x}.", "19##"]
    - ["The help desk has a backlog: <the ticket was created on {x}> and is still unassigned.", "The ticket's creation date is {x}.", "2023-0#-1#"]
    - ["<The invoice is due on {x}>; late payments incur interest.", "The due date of the invoice is {x}.", "October 2#"]
    - ["After a long delay at the port of Antwerp, <shipment {n} cleared customs on {x}> and is now on its way to the depot.", "Shipment {n} passed customs on {x}.", *weekdays]
    - ["<The senator was born in {x}> in a small mining town.", "The senator's year of birth is {x}.", "19##"]
    - ["Don't forget that <{a}'s birthday is in {x}>.", "{a} has a birthday in {x}.", *months]
    - ["<The bonds mature in {x}>, at which point the principal is repaid in full to the registered holders.", "The maturity of the bonds is in {x}.", "203#"]
    - ["<The trial began on {x} {n}>, with dozens of reporters waiting outside the court.", "The trial started on {x} {n}.", *months]
    - ["Following approval by both boards, <the merger takes effect on {x}>.", "The merger becomes effective on {x}.", "1# March 202#"]
    - ["<The patient was first diagnosed with asthma in {x}> and uses an inhaler daily.", "The patient's asthma was first diagnosed in {x}.", "201#"]
    - ["I spoke to the garage, and <{a}'s next appointment is on {x}>.", "The next appointment for {a} is on {x}.", *weekdays]
    - ["<The certificate's expiry date is {x}>, so the operations team must rotate it beforehand.", "The certificate expires on {x}.", "1#/06/202#"]
    - ["<The company's fiscal year ends in {x}>, and the audited accounts are published afterwards.", "The company's fiscal year finishes in {x}.", *months]
    - ["The shipyard has finished its work, and <the ferry's maiden voyage is scheduled for {x}>.", "The ferry's first voyage is scheduled for {x}.", "July 1#, 202#"]
    - ["<The cathedral was completed in {x}>, long after the death of its architect, and remains the tallest building in the province.", "The cathedral was finished in {x}.", "16##"]
    - ["<The deadline for applications is {x}>, with no exceptions.", "The application deadline is {x}.", "2# November"]
    - ["We had a lovely time, and <{a} got home from the trip on {x}>.", "{a} arrived home from the trip on {x}.", *weekdays]
    - ["As the recall notice explains, <the affected batch was manufactured in {x} 2022> at a single factory.", "The affected batch was made in {x} 2022.", *months]
  name:
    - ["<{a} countersigned the lease> in the presence of a witness.", "The lease was countersigned by {a}."]
    - ["After a second complaint from the customer, <{a} escalated the ticket> to the network team.", "The ticket was escalated by {a}."]
    - ["<Dr. {a} sutured the wound> under local anaesthetic.", "The wound was sutured by Dr. {a}."]
    - ["<{a} chaired the budget hearing>, and {b} is responsible for the minutes.", "The budget hearing was chaired by {a}."]
    - ["At the northern depot, <{a} unloaded the refrigerated trailer> shortly before the end of the night shift.", "The refrigerated trailer was unloaded by {a}."]
    - ["<Governor {a} vetoed the water bill> despite broad support in both chambers.", "The water bill was vetoed by Governor {a}."]
    - ["Oh dear, <{a} misplaced the car key> again.", "The car key was misplaced by {a}."]
    - ["<The sole beneficiary of the policy is {a}>, as stated in the schedule.", "{a} is the policy's sole beneficiary."]
    - ["<{a} inherited the vineyard> from a distant cousin and plans to reopen its cellars to visitors next summer.", "The vineyard was inherited by {a}."]
    - ["To fix the failing build, <{a} reverted the commit>.", "The commit was reverted by {a}."]
    - ["<The pharmacy vaccinated {a}> against influenza.", "{a} was vaccinated by the pharmacy."]
    - ["Out of several hundred applicants, <the committee shortlisted {a}> for the fellowship.", "{a} was shortlisted by the committee."]
    - ["<{a} narrated the documentary>, and {b} composed its score.", "The documentary was narrated by {a}."]
    - ["<The savings account belongs to {a}> and has no overdraft facility.", "{a} owns the savings account."]
    - ["During the second half, <{a} dislocated a shoulder>, and the club expects a recovery of about {n} weeks.", "{a} has a dislocated shoulder."]
    - ["<{a} calibrated the spectrometer> before the first measurement of the day.", "The spectrometer was calibrated by {a}."]
    - ["After a lengthy trial, <the jury acquitted {a}> of all charges, to the surprise of most legal commentators.", "{a} was acquitted by the jury."]
    - ["<{a} reupholstered our sofa> over the weekend.", "Our sofa was reupholstered by {a}."]
    - ["By cancelling late, <{a} forfeited the deposit> under clause {n} of the booking terms.", "The deposit was forfeited by {a}."]
    - ["<{b} notarised the will of {a}> at the firm's main office.", "The will of {a} was notarised by {b}."]
  roles:
    - ["<{a} {verb} {b}> for the conference tickets.", "{b} was {verb} by {a}.", [reimbursed, invoiced, overcharged]]
    - ["During the weekly staff meeting, <{a} {verb} {b}> over the missing paperwork.", "{b} was {verb} by {a}.", [reprimanded, rebuked, admonished, berated]]
    - ["<{a} {verb} {b}> in the emergency room.", "It was {a} who {verb} {b}.", [sedated, resuscitated, bandaged]]
    - ["Prosecutors have proof that <{a} {verb} {b}> over a period of several years.", "{b} was {verb} by {a}.", [defrauded, blackmailed]]
    - ["<{a} {verb} {b}> last spring, and the dispute is now in court.", "Last spring, {a} {verb} {b}.", [subpoenaed, defrauded, underpaid], [the contractor, the supplier, the developer, the distributor]]
    - ["<{a} outbid {b}> at the auction for the waterfront site.", "At the auction, {a} outbid {b}.", [outbid]]
    - ["On the final lap, <{a} overtook {b}>, to loud cheers from the main stand.", "{a} overtook {b} on the final lap.", [overtook]]
    - ["<{a} {verb} {b}> throughout the apprenticeship.", "{b} was {verb} by {a}.", [mentored, tutored]]
    - ["As part of the annual compliance review, <{a} {verb} {b}>, and the findings are now with the regulator.", "{b} was {verb} by {a}.", [audited, appraised], [the bank, the insurer, the brokerage, the pension fund]]
    - ["You won't believe this, but <{a} {verb} {b}> at the wedding.", "At the wedding, {a} {verb} {b}.", [snubbed, heckled, startled]]
    - ["<{a} {verb} {b}> for the post of treasurer.", "{b} was {verb} by {a}.", [nominated, endorsed, shortlisted]]
    - ["After months of unpaid rent, <{a} evicted {b}> from the flat above the bakery.", "{b} was evicted by {a}.", [evicted]]
    - ["<{a} {verb} {b}> in a widely read article, and the publisher is considering a retraction.", "In an article, {a} {verb} {b}.", [misquoted, libelled, plagiarised], [the historian, the columnist, the economist, the biographer]]
    - ["<{a} {verb} {b}> on the question of the new runway.", "{b} was {verb} by {a}.", [overruled, rebuked], [the council, the ministry, the tribunal, the commission]]
    - ["<{a} chauffeured {b}> from the airport to the hotel.", "It was {a} who chauffeured {b}.", [chauffeured]]
    - ["For the damage to the cargo, <{a} {verb} {b}> within thirty days, in line with the terms of the freight contract.", "{b} was {verb} by {a}.", [compensated, invoiced, reimbursed], [the carrier, the importer, the wholesaler, the forwarder]]
    - ["<{a} outscored {b}> in the final exam.", "In the final exam, {a} outscored {b}.", [outscored]]
    - ["Shortly after the incident, <{a} {verb} {b}> for two hours.", "{b} was {verb} by {a}.", [interrogated, debriefed], [the sergeant, the inspector, the colonel, the envoy]]
    - ["The family's lawyer confirms that <{a} disinherited {b}>.", "{b} was disinherited by {a}.", [disinherited]]
    - ["In the notes on the support case, <{a} {verb} {b}> for the handling of the refund.", "{b} was {verb} by {a}.", [commended, admonished, reprimanded]]

# An unrelated pair is two sentences of different topics.
unrelated:
  software:
    - The login page returns an error after a password reset.
    - Backups are encrypted before they are copied to the second data centre.
    - The printer driver does not support duplex mode.
    - Since the last firmware upgrade, the router drops its connection whenever more than ten devices are online.
    - Nobody has reviewed the pull request yet.
  finance:
    - The brewery cut its dividend by a third.
    - Bond yields fell after weaker than expected employment figures.
    - The mortgage has a fixed rate for five years.
    - Auditors found no material errors in the charity's accounts, although they recommended tighter controls on expenses.
    - Copper futures closed at a record high.
  medicine:
    - Insulin lowers blood glucose.
    - The patient has no known allergies.
    - A persistent cough should be examined by a doctor.
    - In a study of 640 adults, the ointment relieved eczema faster than a placebo and caused few side effects.
    - Antibiotics are not effective against viruses.
  logistics:
    - Twelve pallets of ceramic tiles are waiting at the dock.
    - The courier could not find the delivery address.
    - Hazardous goods must be labelled on two sides.
    - Congestion at the terminal has added four days to transit times, so some freight is being diverted to rail.
    - The forklift is due for inspection in August.
  politics:
    - The mayor of Tallinn opened a new library on Saturday.
    - Parliament rejected the amendment by a narrow margin.
    - The two countries have never signed an extradition treaty.
    - Thousands of teachers marched through the capital to demand smaller classes, union leaders said.
    - Postal ballots will be counted first.
  contracts:
    - The tenant may not sublet the premises.
    - This licence is governed by the law of Ontario.
    - All notices must be given in writing.
    - The translator retains the copyright in the work until the publisher has paid the agreed fee in full.
    - The warranty excludes damage caused by misuse.
  conversation:
    - I forgot to water the basil again.
    - My sister is learning to play the cello.
    - We don't have any clean towels left.
    - Honestly, the sequel was so dull that half of us fell asleep before the ending.
    - Our neighbours are repainting their fence.
  science:
    - Neptune takes about 165 years to orbit the Sun.
    - Octopuses have three hearts.
    - Sound does not travel through a vacuum.
    - Basalt forms when lava cools quickly, which leaves little time for large crystals to grow.
    - Ferns reproduce by spores.
  history:
    - The abbey was destroyed by fire in 1327.
    - Venetian merchants traded in pepper and silk.
    - The poet published nothing during her lifetime.
    - Archaeologists believe that the hill fort was abandoned long before the Roman invasion.
    - Cuneiform was written on clay tablets.
  sport:
    - The goalkeeper saved two penalties in the semi-final.
    - Rain stopped play on the second day of the cricket match.
    - The club has not won an away game this season.
    - After trailing by two sets, the qualifier recovered to reach the first quarter-final of his career.
    - A rowing eight is steered by a coxswain.
  cooking:
    - Risotto needs frequent stirring.
    - The dough should rest overnight in the fridge.
    - This curry contains no dairy.
    - Toasting the cumin in a dry pan before grinding it gives the soup a deeper flavour.
    - Saffron is harvested by hand.
