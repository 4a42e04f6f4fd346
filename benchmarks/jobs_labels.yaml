# Zero-shot tasks, model-written and model-labelled, on which the default template and corrections are compared.
news:
  politics:
    - "Senate leaders failed to agree on a spending bill on Monday, raising the odds of a government shutdown."
    - "Opposition party picks new leader. Delegates chose the former mayor on the third ballot ahead of spring elections."
    - "The prime minister survived a confidence vote by nine votes after two coalition partners walked out."
    - "Governor vetoes redistricting map, saying that lawmakers drew it behind closed doors."
    - "Turnout was the lowest in decades as voters handed the president a second term, officials said."
    - "Foreign ministers met in Vienna to revive stalled talks on sanctions and border disputes."
  health:
    - "A new vaccine cut malaria cases by two thirds in a trial of 5,000 children, researchers reported."
    - "Hospitals brace for flu season. Emergency rooms in three states are already short of beds."
    - "Walking 30 minutes a day lowers the risk of stroke in older women, a long-running study suggests."
    - "Regulators approved the first pill for postpartum depression on Friday."
    - "Measles outbreak spreads to two more schools as doctors urge parents to check records."
    - "Surgeons transplanted a kidney into a 62-year-old man, who is recovering well."
  entertainment:
    - "The superhero sequel topped the weekend box office, while a low-budget horror film took second place."
    - "Singer cancels summer tour. Fans who bought seats for the 40 concerts will be refunded."
    - "A Korean drama swept the television awards on Sunday night, winning six prizes."
    - "The actor confirmed that he will return for a final season of the hit sitcom."
    - "Broadway revival of a 1950s musical opens to standing ovations."
    - "The band's first album in eleven years went straight to number one."
  crime:
    - "Police arrested two men after a jewellery store was robbed at gunpoint on Saturday."
    - "Jury convicts former nurse of murder. She faces life in prison when she is sentenced next month."
    - "Customs officers seized 800 kilograms of cocaine hidden in a shipment of bananas."
    - "A gang stole more than 60 cars from dealerships across the region, prosecutors said."
    - "Detectives appeal for witnesses after a teenager was stabbed outside a station."
    - "The accountant pleaded guilty to embezzling $2 million from a charity."
  economy:
    - "The central bank raised interest rates by a quarter point, citing stubborn inflation."
    - "Jobless claims fall. Employers added 210,000 workers in March, more than analysts had forecast."
    - "Retail sales slid for a third month as households cut back on spending."
    - "Shares tumbled and bond yields rose after weak factory orders stoked fears of recession."
    - "The trade deficit widened to a record as the price of imported crude climbed."
    - "House prices grew at their slowest pace in five years, a mortgage lender said."
  environment:
    - "Arctic sea ice shrank to its second lowest extent on record, scientists said."
    - "Loggers cleared an area of rainforest the size of Belgium last year, satellite images show."
    - "Chemical spill kills thousands of fish. Residents were told not to swim in the river."
    - "Coral bleaching has hit two thirds of the reef after a summer of warm water."
    - "Wolves have returned to the national park for the first time in a century."
    - "Carbon emissions from coal plants rose again despite pledges to cut them."
forum:
  cars:
    - "My Civic makes a grinding noise when I brake, and the pads are only a year old."
    - "Is it worth paying extra for all-wheel drive if it rarely snows here?"
    - "The check engine light came on right after I filled the tank."
    - "Just swapped the clutch on my old truck, took the whole weekend."
    - "Which tyres are quietest on the motorway?"
  cooking:
    - "My bread never rises properly even with fresh yeast."
    - "How long should I roast a two kilo chicken?"
    - "Add the garlic last, or it burns and turns bitter."
    - "Looking for a good substitute for eggs in pancakes."
    - "I seasoned my cast iron pan but everything still sticks."
  computers and software:
    - "After the last update my laptop freezes whenever I open the browser."
    - "Is 16 GB of RAM enough for compiling large projects?"
    - "The installer fails with a missing DLL error on Windows."
    - "I moved from MySQL to Postgres and queries are much faster."
    - "How do I set up a second monitor under Linux?"
  travel:
    - "We have four days in Lisbon, which neighbourhood should we stay in?"
    - "Do I need a visa for a short layover in Doha?"
    - "The night train to Vienna was cheaper than flying and saved a hotel."
    - "Best time of year to backpack around Vietnam?"
    - "Pack light, because the island ferries have no room for suitcases."
  religion:
    - "Why do some churches baptise infants while others wait?"
    - "Fasting during Ramadan has brought me closer to God."
    - "The rabbi explained the passage in a way I had never heard."
    - "I lost my faith in college but have started praying again."
    - "What do Buddhists believe happens after death?"
  sport:
    - "They should have taken the pitcher out after the sixth inning."
    - "That was never offside, the referee cost us the cup."
    - "She served twelve aces and won in straight sets."
    - "Who do you think makes the playoffs from the East this year?"
    - "He broke away on the last climb and took the yellow jersey."
assistant:
  set alarm: ["wake me up at six tomorrow", "I need an alarm for 7:15", "make sure I'm up by eight on Monday", "set my alarm for noon", "ring at half past five in the morning"]
  send message: ["text mom that I'll be late", "tell Jake the meeting moved to three", "send a note to Ana saying happy birthday", "write to my boss that I am sick", "message the group that dinner is ready"]
  get directions: ["how do I get to the airport from here", "navigate to 14 Elm Street", "what's the fastest route downtown", "take me to the nearest petrol station", "show me directions to the museum"]
  order food: ["get me a large pepperoni pizza", "I want sushi delivered tonight", "order two burgers and fries", "have some pad thai sent to my flat", "buy lunch from the taco place"]
  control lights: ["dim the bedroom lamp", "turn off all the lights", "make the kitchen brighter", "switch the hallway light on", "it's too dark in here"]
  book flight: ["I need a plane ticket to Denver on Friday", "find me a seat on the morning flight to Rome", "fly me to Tokyo next month", "book a round trip from Boston to Miami", "reserve business class to Dubai"]
  translate phrase: ["how do you say thank you in Polish", "what is dog in French", "translate good night into Korean", "what does merci mean in English", "say where is the station in German"]
tickets:
  billing: ["I was charged twice this month.", "Why is my invoice higher than the quoted price?", "Please update the credit card that you bill.", "There is a $15 fee that I don't recognise.", "Can I get a receipt for last month's payment?"]
  delivery: ["My parcel has been stuck at the depot for a week.", "The courier left the box at the wrong house.", "When will my order arrive?", "The tracking number doesn't show anything.", "Can you ship it to my office instead?"]
  login problem: ["I forgot my password and the reset email never comes.", "It says that my account is locked.", "The two-factor code is always rejected.", "I can't sign in since I changed my email.", "It keeps logging me out."]
  damaged product: ["The screen was cracked when I opened the box.", "One leg of the chair is snapped in half.", "The jacket arrived with a tear in the sleeve.", "Two of the glasses were shattered.", "The lid is dented and the paint is scratched."]
  cancel subscription: ["I don't want to renew next year.", "Please end my membership today.", "How do I stop my monthly plan?", "I'd like to unsubscribe from the premium tier.", "Cancel everything, I'm moving to another provider."]
  feature request: ["It would be great to have a dark mode.", "Could you add an export to Excel?", "I wish that the app supported tags.", "Any plans for a calendar view?", "Please consider adding keyboard shortcuts."]
reviews:
  positive:
    - "A warm, sharply written story that earns every one of its tears."
    - "The battery lasts all week and the sound is superb."
    - "We will definitely be back, the staff could not have been kinder."
    - "I couldn't put it down."
    - "Small, quiet and far more powerful than I expected."
    - "The young cast brings real energy to a familiar tale."
    - "Worth every penny."
    - "It manages to be both clever and deeply moving."
    - "Spotless rooms and a lovely view of the harbour."
    - "Setup took two minutes and it has worked flawlessly since."
    - "An absorbing, beautifully paced piece of work."
    - "The best ramen I have had outside Japan."
    - "Funny from start to finish, with a surprising amount of heart."
    - "Never a dull moment."
    - "Her finest record in years, confident and full of ideas."
    - "Sturdy, comfortable and easy to clean."
  negative:
    - "Two hours of noise in search of a plot."
    - "It stopped charging after nine days."
    - "The soup was cold and the waiter ignored us."
    - "I gave up halfway through."
    - "Flimsy plastic that feels like a cheap toy."
    - "The jokes are stale and the actors look bored."
    - "Save your money."
    - "A promising idea, smothered by clumsy dialogue."
    - "The room smelled of smoke and the shower leaked."
    - "It crashes every time I try to save."
    - "Overlong, self-important and oddly lifeless."
    - "Bland, greasy and overpriced."
    - "Neither scary nor funny."
    - "The characters are so thin that nothing they do matters."
    - "Every song sounds like a weaker copy of the last."
    - "The seams came apart in the first wash."
emotions:
  joy: ["I got the job and I can't stop smiling!", "Best day ever at the lake with the kids.", "We finally have the keys to our own home!", "So thrilled that she said yes.", "I danced all the way home."]
  anger: ["How dare they lie to my face like that!", "I am sick of being ignored by these idiots.", "He scratched my car and just drove off, unbelievable.", "This makes my blood boil.", "Stop touching my stuff!"]
  sadness: ["I miss her every single day.", "Our old dog died this morning.", "Nobody came to my birthday.", "I cried myself to sleep again.", "The house feels so empty now."]
  fear: ["I think someone is following me.", "My hands shake when I think about the surgery.", "There was a noise downstairs and I'm alone.", "What if the plane goes down?", "I'm terrified of the results."]
