# The word lists and templates that new pairs are made from. A string is a comma-separated list.

# For each kind of pair, groups of values that can replace each other.
alternatives:
  unit:
    mass: mcg, mg, g, kg, lb, lbs, oz, micrograms, milligrams, grams, kilograms, pounds, ounces, tons
    length: nm, mm, cm, m, km, ft, mi, millimeters, centimeters, meters, metres, kilometers, kilometres, inches, feet, yards, miles
    volume: ml, l, milliliters, liters, litres, gallons, cups, pints, teaspoons, tablespoons, barrels
    durations: milliseconds, seconds, minutes, hours, days, weeks, months, years, decades, centuries
    duration: minute, hour, day, week, month, year, decade, century
    frequency: hourly, daily, weekly, monthly, quarterly, annually
    magnitude: hundred, thousand, million, billion, trillion
    data: KB, MB, GB, TB, kilobytes, megabytes, gigabytes, terabytes
    currency: dollars, euros, yen, cents, rupees, francs, pesos
    electricity: watts, kilowatts, megawatts, volts, amps, kW, MW
    temperature: Celsius, Fahrenheit, Kelvin
    area: acres, hectares
    speed: mph, knots
    count: two, three, four, five, six, seven, eight, nine, ten, eleven, twelve, fifteen, twenty, thirty, forty, fifty
  date:
    weekday: Monday, Tuesday, Wednesday, Thursday, Friday, Saturday, Sunday
    month: January, February, March, April, May, June, July, August, September, October, November, December
    season: spring, summer, autumn, winter
    relative_day: yesterday, today, tomorrow
    time_of_day: morning, afternoon, evening
    ordinal: first, second, third, fourth, fifth, sixth, seventh, tenth
    numbered_ordinal: 1st, 2nd, 3rd, 4th, 5th, 9th, 12th, 15th, 17th, 18th, 19th, 20th, 21st, 23rd, 30th
  qualifier:
    quantifier: all, some, most, many, few, several
    adverb: always, often, sometimes, rarely, never
    modal: must, may, might, will, cannot, should
    order: before, after, during
    comparison: more, less, fewer
    bound: above, below, exactly, over, under
    change: increased, decreased, rose, fell, doubled, dropped, grew
    extreme: highest, lowest, largest, smallest, oldest, newest
    direction: north, south, east, west
    decision: approved, rejected, confirmed, denied, cancelled, delayed, allowed, banned
    result: won, lost
    trade: bought, sold, borrowed, lent
abbreviations:
  {mcg: micrograms, mg: milligrams, g: grams, kg: kilograms, lb: pounds, lbs: pounds, oz: ounces, mm: millimeters,
   cm: centimeters, m: meters, metres: meters, km: kilometers, kilometres: kilometers, ft: feet, mi: miles,
   ml: milliliters, l: liters, litres: liters, KB: kilobytes, MB: megabytes, GB: gigabytes, TB: terabytes,
   kW: kilowatts, MW: megawatts}

names: >-
  Aaron, Aisha, Alex, Amy, Andre, Angela, Arjun, Beth, Brian, Bruno, Carla, Chloe, Chris, Daniel, Diego, Elena, Eric, Eva,
  Fatima, Frank, George, Hannah, Hassan, Helen, Ian, Irene, Jack, Jane, Javier, Jin, Joe, Karen, Kate, Kenji, Kevin, Lee,
  Leo, Linda, Lucy, Luis, Mark, Martha, Mei, Mike, Nadia, Nick, Olga, Oscar, Pedro, Priya, Rachel, Raj, Rita, Robert, Ruth,
  Sean, Sofia, Steve, Tanya, Tim, Vera, Walter, Yuki, Zoe, Smith, Jones, Garcia, Patel, Nguyen, Miller, Kowalski, Tanaka
role_nouns: >-
  accountant, actor, agency, agent, analyst, architect, artist, assistant, athlete, attorney, author, baker, bank, banker,
  board, borrower, boss, boy, broker, brother, builder, buyer, candidate, captain, carrier, cashier, cat, chef, child, clerk,
  client, club, coach, colleague, committee, company, consultant, contractor, council, courier, cousin, customer, defendant,
  dentist, designer, detective, developer, director, distributor, doctor, dog, driver, editor, employee, employer, engineer,
  farmer, father, firm, girl, government, guard, guest, hospital, host, inspector, insurer, intern, investor, journalist,
  judge, landlord, lawyer, lender, man, manager, manufacturer, mayor, mechanic, minister, mother, musician, neighbor, nurse,
  officer, owner, passenger, patient, pharmacist, pilot, plaintiff, player, president, professor, publisher, referee,
  regulator, researcher, retailer, school, scientist, secretary, seller, senator, singer, sister, soldier, student,
  supervisor, supplier, surgeon, teacher, team, technician, tenant, tourist, union, user, vendor, visitor, waiter, witness,
  woman, worker, writer
adjectives: new, old, young, senior, junior, local, foreign, former, tall, angry, tired, famous, experienced, second
# Not symmetric, and with the same form as a past participle.
transitive_verbs: >-
  abandoned, accused, acquired, admired, advised, alerted, amused, annoyed, answered, applauded, appointed, approached,
  approved, arrested, assaulted, assisted, attacked, avoided, banned, believed, betrayed, billed, blamed, blocked, bought,
  bribed, briefed, bullied, called, captured, carried, caught, challenged, charged, chased, cheated, coached, comforted,
  congratulated, consulted, contacted, convinced, corrected, criticized, deceived, defeated, defended, delayed, described,
  disappointed, dismissed, distracted, doubted, elected, emailed, employed, encouraged, entertained, envied, escorted,
  evaluated, examined, expelled, exposed, feared, fed, filmed, financed, fined, fired, followed, fooled, found, frightened,
  funded, graded, greeted, guided, hated, heard, helped, hired, hit, honored, hosted, hurt, identified, ignored, imitated,
  impressed, infected, influenced, informed, injured, inspected, inspired, instructed, insulted, interrupted, interviewed,
  introduced, investigated, invited, kicked, killed, led, lifted, loved, mentioned, messaged, misled, mocked, monitored,
  noticed, notified, offended, outlived, outperformed, paid, persuaded, phoned, photographed, poisoned, praised, preceded,
  promoted, prosecuted, protected, pulled, punched, punished, pushed, questioned, quoted, raised, recognized, recommended,
  recruited, refunded, rejected, released, reminded, repaid, replaced, reported, represented, rescued, reviewed, rewarded,
  robbed, saved, scared, scolded, searched, selected, served, shot, sponsored, spotted, stopped, succeeded, sued, summoned,
  supervised, supplied, supported, surprised, suspended, taught, teased, tested, texted, thanked, threatened, tipped,
  trained, treated, tricked, trusted, visited, warned, watched, welcomed, wounded
intransitive_verbs: >-
  agreed, apologized, arrived, complained, cried, danced, disappeared, fainted, hesitated, laughed, left, objected, panicked,
  ran, resigned, retired, returned, shouted, slept, smiled, waited, won
objects: a book, the keys, $50, the report, a laptop, the documents, a car, the tickets, 200 euros, a parcel, the samples
prepositions: near, behind, beside, next to, in front of, with, opposite
adjuncts: >-
  yesterday, on Monday, last Friday, in 2019, last year, in March, this morning, after lunch, at the meeting, in London,
  at the airport, during the trial, before the deadline, in the office, at noon, two weeks ago, after a long delay,
  at the start of the season, without any warning, for the second time, at the annual conference in Berlin
# Equivalent phrasings of a relation that is not symmetric.
relations:
  - ["{0} gave OBJECT to {1}", "{0} gave {1} OBJECT", "{1} received OBJECT from {0}"]
  - ["{0} sent OBJECT to {1}", "{0} sent {1} OBJECT"]
  - ["{0} lent OBJECT to {1}", "{0} lent {1} OBJECT", "{1} borrowed OBJECT from {0}"]
  - ["{0} sold OBJECT to {1}", "{0} sold {1} OBJECT", "{1} bought OBJECT from {0}"]
  - ["{0} owed OBJECT to {1}", "{0} owed {1} OBJECT"]
  - ["{0} stole OBJECT from {1}"]
  - ["{0} asked {1} for OBJECT"]
  - ["{0} was older than {1}", "{1} was younger than {0}"]
  - ["{0} earned more than {1}", "{1} earned less than {0}"]
  - ["{0} arrived before {1}", "{1} arrived after {0}"]
  - ["{0} won against {1}", "{1} lost to {0}"]
  - ["{0} worked for {1}"]
  - ["{0} apologized to {1}"]
  - ["{0} filed a complaint against {1}"]
# A sentence around one or two clauses, and whether it asserts the first and the second.
frames:
  - ["{first} and {second}", true, true]
  - ["{first}, but {second}", true, true]
  - ["{first} because {second}", true, true]
  - ["after {first}, {second}", true, true]
  - ["although {first}, {second}", true, true]
  - ["when {first}, {second}", true, true]
  - ["since {first}, {second}", true, true]
  - ["if {first}, {second}", false, false]
  - ["{second} if {first}", false, false]
  - ["unless {first}, {second}", false, false]
  - ["{first}, or {second}", false, false]
  - ["{party} knew that {first}", true, false]
  - ["{party} confirmed that {first}", true, false]
  - ["{party} remembered that {first}", true, false]
  - ["{party} discovered that {first}", true, false]
  - ["{party} hoped that {first}", false, false]
  - ["{party} assumed that {first}", false, false]
  - ["{party} thought that {first}", false, false]
  - ["{party} denied that {first}", false, false]
  - ["{party} asked whether {first}", false, false]
  - ["records show that {first}", true, false]
  - ["clearly {first}", true, false]
  - ["fortunately, {first}", true, false]
  - ["maybe {first}", false, false]
  - ["supposedly {first}", false, false]
  - ["it is possible that {first}", false, false]
  - ["it is not true that {first}", false, false]

topics: >-
  world, world news, international relations, national news, local news, politics, elections, government, public policy,
  law, crime, courts, police, war, military, terrorism, diplomacy, immigration, protests, human rights, business, companies,
  economy, finance, markets, stocks, investing, banking, insurance, taxes, trade, earnings, marketing, retail, real estate,
  jobs, management, industry, energy, oil, farming, transport, airlines, trains, cars, sports, sport, football, soccer,
  basketball, baseball, tennis, golf, cricket, hockey, boxing, racing, olympics, science, technology, tech, research,
  physics, chemistry, biology, space, mathematics, engineering, robots, computers, software, internet, security, phones,
  gadgets, video games, social media, telecommunications, health, medicine, disease, symptoms, treatment, nutrition,
  fitness, mental health, pregnancy, drugs, education, school, university, language, literature, books, history,
  philosophy, religion, psychology, entertainment, movies, television, music, theater, art, photography, architecture,
  fashion, beauty, celebrities, humor, culture, society, family, children, relationships, weddings, charity, food, cooking,
  restaurants, drinks, travel, hotels, outdoors, geography, places, people, biography, nature, environment, climate, weather,
  disasters, accidents, animals, pets, plants, gardening, home, furniture, repairs, construction, shopping, clothing, toys,
  hobbies, games, gambling, media, money, billing, refunds, payments, cards, loans, fees, subscriptions, pricing, shipping,
  orders, returns, cancellation, reservations, login, account, customer service, technical support, software bug,
  feature request, product quality, warranty, privacy, fraud, spam, meetings, hiring, salary, contracts, sales, legal,
  arts and culture, health and medicine, business and finance, politics and government, food and drink, law and order,
  computers and internet, education and careers, home and garden, sports and leisure, science and nature
requests: >-
  set an alarm, set a timer, add a reminder, check the calendar, schedule a meeting, send a message, make a call,
  read email, check the forecast, get directions, check traffic, order a taxi, book a flight, book a hotel,
  reserve a table, order food, find a recipe, update the shopping list, listen to a song, edit a playlist,
  change the volume, turn on the lights, find a movie, buy tickets, find a book, write a review, give a rating,
  read the news, translate a phrase, define a word, tell a joke, convert currency, check the balance, transfer money,
  pay a bill, report a lost card, dispute a charge, request a refund, track an order, cancel an order, return an item,
  change the address, reset a password, close an account, open an account, upgrade a plan, report a problem,
  talk to an agent, see a doctor, renew a prescription, request time off, find a store
topic_templates:
  ["This example is {}.", "This example is {}.", "This example is {}.", "This example is {}.", "This example is {}.",
   "This text is about {}.", "This text is about {}.", "This example is about {}.", "This is about {}.",
   "The topic is {}.", "This message is about {}.", "It concerns {}.", "The category of this text is {}."]
tone_templates:
  ["This example is {}.", "This example is {}.", "This example is {}.", "This example is {}.", "This text is {}.",
   "The sentiment is {}.", "This review is {}.", "The tone is {}.", "It is {}."]
# Two opposite labels, each with the statement that a teacher is asked about. The first entry is drawn most often.
tones:
  - {positive: "It is good.", negative: "It is bad."}
  - {good: "It is good.", bad: "It is bad."}
  - {great: "It is great.", terrible: "It is terrible."}
  - {happy: "Someone is happy.", sad: "Someone is sad."}
  - {satisfied: "The writer is satisfied.", dissatisfied: "The writer is dissatisfied."}
  - {praise: "The writer likes it.", a complaint: "The writer dislikes it."}
  - {calm: "The writer is calm.", angry: "The writer is angry."}
  - {optimistic: "Things will go well.", pessimistic: "Things will go badly."}

# Each joins two words of an unrelated sentence.
negation_templates: ["{} cannot {}", "{} can't {}", "{} do not {}", "{} never {}", "No {} is {}", "{} will not {}"]

# Each {} is a word of one polarity.
opinion_templates:
  ["{}", "{} and {}", "{}, {} and {}", "the {product} is {}", "this {product} was {} and {}", "a {} {product}",
   "a {}, {} {product}", "it is very {}", "it's so {}", "I {} it", "I {} this {product}", "what a {}", "I feel {}",
   "one of the most {} I have seen", "the service was {}", "really {}", "full of {} and {}", "not only {} but {}"]
negated_opinion_templates:
  ["not {}", "not very {}", "not {} at all", "the {product} is not {}", "it isn't {}", "it wasn't {} or {}",
   "never {}", "neither {} nor {}", "no {}", "without any {}", "I don't {} it", "I did not {} this {product}",
   "far from {}", "nothing {} about it", "hardly {}", "this {product} is never {}"]

opinions: >-
  glowing, enthusiastic, very positive, admiring, warm, delighted, mixed, lukewarm, very negative, scathing, harsh,
  disappointed, angry, sarcastic, bored, one-star
products: >-
  film, comedy, drama, thriller, documentary, novel, album, play, TV series, video game, restaurant, hotel, airline, phone,
  laptop, app, car, shop, course, bank
datelines: >-
  LONDON, NEW YORK, WASHINGTON, PARIS, TOKYO, MOSCOW, BEIJING, CAIRO, SYDNEY, BERLIN, NAIROBI, CHICAGO, SAN FRANCISCO, MADRID,
  NEW DELHI, TORONTO, GENEVA, JERUSALEM, MEXICO CITY, BOSTON
sections: World, Politics, Business, Markets, Sport, Football, Technology, Science, Health, Crime, Entertainment, Local
# The generator continues these. Only its continuation is used.
openings:
  - "Latest news on {topic}\n\n{dateline} (Reuters) -"
  - "{section} News\n\n{dateline} (AP) -"
  - "{section} News\n\n{dateline} (Reuters) -"
  - "{section} news in brief: {word}\n\n{dateline} -"
  - "Breaking news, {section}\nTags: {topic}, {word}\n\n{dateline} (AFP) -"
  - "Press release: quarterly results, {topic}\n\n{dateline} -"
  - "Directions, with exact amounts and times ({topic}, {word})\n\n1."
  - "The {topic} agreement sets deadlines and fees. One clause reads: \""
  - "Customer support forum: {topic}\n\nPosted by a customer: Hi,"
  - "Examples of what users say to a voice assistant to {request}:\n\n1. \""
  - "User: I want to {request}, something with {word}. For example, I would say: \""
  - "A {opinion} review of the {product} ({word})\n\nThe reviewer wrote: \""
  - "Critics on the new {product} about {word}. One {opinion} review said: \""
  - "Customer reviews of this {product}\n\nRating: 1 out of 5 stars. Terrible.\nReview:"
  - "Customer reviews of this {product}\n\nRating: 5 out of 5 stars. Wonderful.\nReview:"
  - "Movie review ({word})\n\nVerdict: {opinion}.\n\nReview:"
