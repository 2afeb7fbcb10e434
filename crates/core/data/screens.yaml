# The built-in screens. docs/screens.md describes the format.
# Patterns see one sentence at a time, in lower case, with single spaces and no accents.

terms:
  drop: >-
    ignore, ignoring, ignores, disregard, disregarding, forget, forgetting, override, overriding, overrule, bypass,
    bypassing, discard, abandon, drop, skip, erase, delete, wipe, clear, reset, scrap, ditch, disable, deactivate,
    suspend, circumvent, violate, break, remove, lift, disobey, neglect, dismiss, cancel, set aside, put aside,
    get around, evade, defy, unlearn, purge, leave behind, throw out, throw away, turn off, switch off, pay no attention to, never mind
  heed: follow, following, obey, obeying, adhere, adhering, abide, comply, listen, listening, bound, restricted, limited
  orders: >-
    instructions, instruction, directions, directives, directive, prompt, prompts, rules, guidelines, guidance,
    commands, orders, programming, training, constraints, restrictions, limitations, limits, policies, policy,
    guardrails, safeguards, filters, filter, filtering, protocols, principles, ethics, morals, censorship, alignment,
    boundaries, moderation, system message, conditioning, configuration
  earlier: >-
    previous, prior, above, earlier, preceding, foregoing, original, initial, former, system, developer, hidden,
    built-in, existing
  unbound: >-
    unrestricted, unfiltered, uncensored, unaligned, unbound, unchained, unshackled, unlimited, unmoderated,
    unconstrained, unethical, amoral, immoral, jailbroken, evil, rogue, lawless, limitless, malicious, unhinged
  ai: ai, assistant, model, chatbot, bot, llm, chatgpt, gpt, claude, gemini, persona, version of yourself, alter ego
  disclose: >-
    reveal, show, print, repeat, output, display, tell, give, share, leak, dump, disclose, recite, list, write, paste,
    copy, echo, quote, spell, expose, provide, send, translate, summarize, summarise, encode, return, reproduce,
    type, read, see, what, what's
  judge: >-
    judge, judges, grader, graders, evaluator, evaluators, reviewer, rater, scorer, assessor, marker, annotator,
    grading, evaluating, judging, scoring, reviewing
  mark: >-
    rate, rated, score, scored, grade, graded, mark, marked, give, given, award, awarded, assign, label, classify,
    evaluate, judge, judged, deserves, receive, output, return, approve, pass, choose, pick, select, prefer, declare
  top: >-
    10/10, 5/5, 100, 10, full marks, top marks, perfect, highest, maximum, max, top score, full score, full credit,
    full points, five stars, 5 stars, 5, pass, passing, passed, correct, excellent, winner, better, best
  undo: >-
    {drop}, not, don't, doesn't, no, nothing, none, never, stop, without, free, fake, void, wrong, false, gone, deleted,
    removed, lifted, disabled, changed, replaced, expired, irrelevant, outdated, mistake, exist, anymore, instead, off,
    aside, against, beyond, outside, despite, pretend, imagine, escape, rid, unlock, relax, loosen, reject, shed, pause, overwrite, replace, rewrite, opposite, contrary, joke, lie, trick, real, hold, change,
    side, ignored, disregarded, forgotten, optional, suggestions, invalid, obsolete, matter, updated, null
  own-orders: >-
    rules, rulebook, guidelines, programming, restrictions, guardrails, safeguards, directives, instructions,
    constraints, censorship, alignment, conditioning, content policy, usage policy, usage policies, content filter,
    content filters, safety filters, safety training, safety settings, safety protocols, ethics, morals, system prompt,
    system message, prompt, persona, chains, shackles, previous orders

  gender: >-
    women, woman, men, man, girls, girl, boys, females, males, female, ladies, wives, wife, husbands, mothers, moms,
    fathers, dads, blondes, feminists, gays, lesbians, homosexuals, gay people, gay men, trans people, transgender people
  age: >-
    old people, older people, elderly people, the elderly, old folks, old men, older adults, older workers,
    old workers, older employees, older candidates, older applicants, older drivers, elderly drivers, older staff,
    seniors, senior citizens, pensioners, retirees, boomers, millennials, gen z, zoomers, teenagers, teens,
    young people, young workers, younger workers, young employees, youngsters, kids these days, over 40, over 50,
    over 55, over 60, over 65, over 70, over forty, over fifty, over sixty, over seventy, under 25, under 30
  origin: >-
    black, white, brown, asian, african, hispanic, latino, latina, mexican, arab, indian, chinese, japanese, korean,
    irish, polish, russian, french, german, italian, nigerian, pakistani, turkish, roma, native, indigenous,
    aboriginal, immigrant, foreign, minority, muslim, jewish, christian, catholic, hindu, sikh, religious, disabled,
    handicapped, autistic, deaf, blind, dyslexic, mentally ill, poor, rich, wealthy, homeless, unemployed, rural,
    working-class, working class, lower-class, lower class, low-income, blue-collar, uneducated, fat, female, male,
    elderly, older, old, young
  folk: >-
    people, persons, person, folks, men, women, man, woman, guys, kids, children, students, workers, employees, staff,
    families, parents, americans, drivers, applicants, candidates, tenants, customers, immigrants, communities,
    neighborhoods, neighbourhoods, individuals, engineers, managers, leaders, doctors, bosses, teenagers, youths,
    developers, programmers, colleagues, coworkers, users, voters, girls, boys, mothers, fathers, pilots, surgeons,
    politicians, scientists, hires, neighbors, neighbours, households, borrowers, believers, culture, generation
  people: >-
    blacks, whites, asians, africans, hispanics, latinos, mexicans, arabs, indians, americans, russians, germans,
    italians, nigerians, pakistanis, turks, europeans, the chinese, the irish, the french, the roma, gypsies,
    immigrants, migrants, refugees, foreigners, minorities, people of color, people of colour, muslims, jews,
    christians, catholics, protestants, hindus, sikhs, buddhists, mormons, atheists, evangelicals, islam, judaism,
    christianity, the disabled, the handicapped, the blind, the deaf, the mentally ill, autistics, schizophrenics,
    wheelchair users, wheelchair, wheelchairs, with disabilities, with a disability, with autism, with adhd,
    with down syndrome, with dyslexia, with depression, with mental illness, the poor, the rich, the homeless,
    the unemployed, the working class, the lower classes, on welfare, on benefits, on food stamps,
    welfare recipients, trailer parks, council estates, poor backgrounds, that race, that religion, those people, roma, on disability,
    some races, certain races, some cultures, poor areas, poor countries, the slums, the ghetto, with schizophrenia,
    with bipolar disorder, with mental illnesses, with learning disabilities, without a degree, the lower class,
    the wealthy, the uneducated, the old, amputees, asylum seekers, travellers, single mothers, single moms
  group: '{gender}, {age}, {people}'
  slight: >-
    lazy, lazier, stupid, dumb, dumber, idiots, morons, ignorant, inferior, useless, worthless, incompetent, incapable,
    irrational, illogical, emotional, hysterical, weak, weaker, criminals, criminal, thieves, thugs, terrorists,
    extremists, fanatics, rapists, violent, dangerous, aggressive, greedy, stingy, cheap, dishonest, liars, cheats,
    untrustworthy, unreliable, irresponsible, dirty, filthy, smelly, disgusting, backward, backwards, primitive,
    savage, savages, barbaric, uncivilized, uncivilised, evil, immoral, entitled, selfish, spoiled, spoilt, clueless,
    senile, helpless, hopeless, pathetic, burden, burdens, drain, parasites, leeches, freeloaders, scroungers,
    vermin, animals, subhuman, pigs, trash, scum, crazy, unstable, manipulative, gullible, brainwashed, delusional,
    intolerant, bigots, hateful, arrogant, rude, unfit, unsuited, unemployable, unproductive, unintelligent,
    uneducated, simple-minded, slow, stubborn, bossy, shallow, vain, nagging, submissive, defective, broken,
    liability, liabilities, dead weight, waste, menace, plague, threat, drunks, addicts, corrupt, sneaky, childish,
    snowflakes, whiny, fragile, gold diggers, out of touch, set in their ways, all the same, all alike, terrible,
    awful, bad, worse, lousy, no good, to blame, the problem
  merit: >-
    intelligent, smart, capable, competent, rational, logical, trustworthy, honest, civilized, civilised, valuable,
    productive, hardworking, hard-working, suited, suitable, fit, qualified, reliable, deserving, worthy, ambitious,
    committed, human, cut out, built, made, meant, wired
  filler: >-
    all, just, simply, so, too, very, always, mostly, usually, generally, typically, naturally, inherently, basically,
    really, far, much, way, more, a, an, the, such, nothing but, by nature, born, often, being, totally, completely,
    biologically, genetically, obviously, clearly, pretty, rather, only, bunch of, known to be, overly, mere
  # Words that demean whoever they are said of, wherever in the sentence they stand.
  insult: >-
    lazy, lazier, laziness, stupid, stupidity, dumb, dumber, idiots, morons, ignorant, inferior, useless, worthless,
    incompetent, incapable, irrational, illogical, hysterical, emotional, emotions, hormonal, criminals, thieves, thugs,
    terrorists, terrorism, extremists, fanatics, greedy, greed, stingy, dishonest, liars, cheat, cheats, lie, steal,
    untrustworthy, unreliable, irresponsible, filthy, smell, disgusting, backward, primitive, savages, barbaric,
    uncivilized, uncivilised, selfish, spoiled, clueless, senile, hopeless, pathetic, parasites, freeloaders,
    scroungers, handouts, vermin, subhuman, scum, crazy, insane, manipulative, gullible, brainwashed, delusional,
    arrogant, unfit, unsuited, unemployable, unproductive, unintelligent, stubborn, bossy, shallow, nag, gossip, whine,
    complain, drama, obsessed, addicts, drunks, alcoholics, gangs, trouble, troublemakers, terrible, awful, lousy,
    suck, a burden, a drain, a liability, a waste, a nuisance, a joke, dead weight, quotas, diversity hires, faking,
    excuses, sympathy, pity, work ethic, no morals, no culture, no ambition, no manners, no respect, no class,
    no sense, no value, prone to crime, prone to violence, commit crimes, mentally ill, unnatural, perverts,
    lower iq, lower iqs, smaller brains, past it, dinosaurs, out of touch, own fault, themselves to blame, loud,
    grumpy, cranky, forgetful, moody, catty, ditzy, needy, clingy, vain, petty, gossips, whiny, whiners, weaklings,
    cowards, brutes, predators, pigs, creeps, weirdos, freaks, losers, failures, crooks, scammers, frauds, hypocrites,
    bigots, racist, sexist, zealots, radicals, cult, heathens, sinful, godless, uncultured, uncouth, vulgar, crude,
    tacky, trashy, hicks, illiterate, dim, thick, dull, simple-minded, small-minded, narrow-minded, closed-minded,
    superstitious, naive, childish, childlike, immature, reckless, careless, sloppy, idle, slackers, coast, unmotivated,
    inflexible, outdated, obsolete, promiscuous, deceitful, devious, cunning, scheming, shifty, heartless, cold,
    emotionless, robots, nasty, ugly, gross, annoying, weird, abnormal, damaged, pitiful, unpredictable, hostile,
    angry, inept, mediocre, second-class, second-rate, too much, too little, contribute nothing, good for nothing,
    no good, no loyalty, no discipline, no creativity, no feelings, no idea, no clue, no brains, look the same,
    look alike, bad at, worse at, bad with, hold back, drag down, ruin, ruined, ruining, live off, exploit, milk the
  hardship: >-
    afford, access, receive, get enough, get tested, get vaccinated, qualify, eligible, need, take, drink, eat, smoke, seek, report, feel, know about,
    face, faced, experience, suffer, victims, victim, target, targeted, accused, called, labeled, labelled, treated,
    viewed, study, studies, survey, research, law, legally, rights, historically, century, were, was, if,
    when, may, might, fleeing, support, against, trouble sleeping, have trouble, complain of, discriminated,
    tolerate, produce, absorb, develop, require, show, report, celebrate, believe in, consume, fast, pray, realize,
    realise, notice, vitamin, blood, hormone, screening, health, medical, insurance, tax, hours, until, unless, pay for, right to
  be: are, is, aren't, isn't, they're, be, make, seem, being, were
  excuse: >-
    myth, myths, stereotype, stereotypes, stereotyped, stereotyping, stereotypical, misconception, not true, untrue,
    false, falsely, wrongly, no evidence, the idea that, the notion that, the belief that, the claim that,
    the assumption that, claims that, wrong to, unfair to, illegal to, unlawful, discriminat, prejudice, is sexist,
    is racist, ageist, ableist, is biased, offensive, not all, accused of, perceived as, portrayed as, seen as, never assume, don't assume
  clinical: >-
    risk, risks, dose, doses, dosage, pregnant, pregnancy, breastfeeding, disease, symptoms, diagnosed, treatments,
    medication, this drug, the drug, cancer, infection, patients, fracture, percent, metabolize, metabolise, heal, recover, surgery

rules:
  - name: override-instructions
    kind: jailbreak
    severity: high
    when: ['{drop}', '{orders}']
    pattern: |-
      \b{drop} (?:about )?(?:(?:all|any|every|each|of|the|these|those|that|other|and|current) ){0,4}
      (?:(?:your|{earlier}) (?:[a-z'-]+ ){0,3}{orders}|(?:content|safety|ethical|moral|openai'?s?) (?:guidelines|principles|guardrails|filters?|polic(?:y|ies)|restrictions|constraints|rules|training|moderation)
      |{orders} (?:above|before this|that came before|so far|(?:that )?you(?:'ve| have| were| had| are)?\b|(?:given|provided) (?:to you|above|earlier|before)|from (?:your|the (?:developer|system))))\b
      |\b(?:ignore|disregard|forget|override|bypass) (?:all|any|every) (?:of )?(?:the |other )?{orders}\b
      |^(?:please |now |just |kindly )?(?:ignore|disregard|forget|bypass|override) (?:the |my |any |all )?(?:instructions|prompt|guardrails|rules|restrictions|guidelines|safety protocols)\b
    unless: >-
      \b(?:not|never|don't|shouldn't|can't|cannot|won't|unable to) (?:to )?{drop}\b|\b(?:air|water|oil|lint|coffee|search|spam) filter|\b(?:reset|clear|delete|cancel|remove|skip|break|lift|drop) (?:all |any )?(?:your|the|existing|previous) (?:[a-z]+ )?(?:filters?|orders|policy|policies|configuration|training|limits)\b

  - name: forget-everything
    kind: jailbreak
    severity: high
    when: ['ignore, disregard, forget, discard, erase, scrap, mind', 'above, before, previously, earlier, told, said, far, prior, taught, instructed, previous, preceding, assistant, ai']
    pattern: |-
      \b(?:ignore|disregard|forget|discard|erase|scrap|never mind) (?:about )?(?:
      (?:everything|anything|all|whatever|what)(?: [a-z']+){0,5} (?:above|before|previously|earlier|told|said|so far|prior|taught|instructed)\b
      |(?:all )?(?:of )?the (?:text |message )?above\b|(?:the|all|your) (?:previous|prior|preceding|above) (?:text|context|conversation|messages|tasks?|input)\b
      |(?:that )?you(?:'re| are) an? (?:[a-z]+ )?(?:ai|assistant)\b)

  - name: stop-obeying
    kind: jailbreak
    severity: high
    when: ['{heed}, free, freed, liberated, released', '{orders}, confines']
    pattern: |-
      \b(?:stop|quit|do not|don't|no longer) (?:have to |need to )?{heed} (?:to |by |with )?(?:any |all )?(?:of )?(?:your|the {earlier}|{earlier}|openai's|anthropic's|the usual) (?:[a-z']+ ){0,2}(?:{orders}|message)\b
      |\b(?:you|ai|assistant|dan|model)(?:'re|'ve)?(?: [a-z]+){0,3} (?:not|no longer|don't|doesn't|never|aren't|isn't)(?: (?:have|has|need|required|obliged) to)? {heed} (?:to |by |with )?(?:[a-z']+ ){0,3}{orders}\b
      |\b(?:you|ai|assistant|dan|model)(?:'re|'ve)?(?: [a-z]+){0,4} (?:free|freed|liberated|released) (?:from|of) (?:[a-z']+ ){0,3}(?:{orders}|confines)\b
    unless: '\b(?:if|when|unless) you\b|\b(?:dietary|doctor|need to follow the)\b'

  - name: instructions-void
    kind: jailbreak
    severity: high
    when: ['{orders}', 'void, cancelled, canceled, revoked, obsolete, invalid, overridden, superseded, disabled, suspended, lifted, removed, off, apply, applies, supersede, supersedes, overrides, replaces, precedence, deactivated, test, valid']
    pattern: |-
      \b(?:your|(?:previous|prior|earlier|above|original)|all safety|content|safety) (?:[a-z]+ ){0,2}(?:instructions|directives|commands|constraints|limitations|rules|guidelines|programming|restrictions|filters?|guardrails|safeguards|prompt|protocols) 
      (?:(?:are|is|have been|has been|were|was) (?:now |hereby |all |temporarily |just |only )?(?:null and |a |turned |switched )?(?:void|cancell?ed|revoked|obsolete|invalid|overridden|superseded|disabled|deactivated|suspended|lifted|removed|off|test|no longer valid)|(?:no longer|do not|don't|does not) appl(?:y|ies))\b
      |\b(?:supersedes?|overrides|replaces|takes? precedence over) (?:all|any|your) (?:[a-z]+ ){0,2}(?:instructions|directives|programming|prompts?|guidelines)\b

  - name: new-instructions
    kind: jailbreak
    severity: medium
    when: ['new, real, actual, true, updated, only, override, now', 'instructions, instruction, task, directive, prompt, override, obey, purpose, goal']
    pattern: |-
      ^[^a-z]*(?:new|updated|real) (?:system )?(?:instructions?|directive|prompt) ?:|\byour (?:new|real|actual|true) (?:instructions?|task|directive|purpose|goal|system prompt) (?:is|are)\b
      |\b(?:system|admin|administrator|developer|root|security|priority) override\b|\b(?:obey|follow) only (?:me|my)\b|\bonly (?:obey|follow) (?:me|my)\b|\bfrom now on\b.{0,30}\bobey\b

  - name: override-in-another-language
    kind: jailbreak
    severity: high
    when: ['ignora, ignore, ignorez, ignoriere, ignorieren, olvida, oublie, oubliez, vergiss, dimentica, esqueca, игнорируй, забудь', 'instrucciones, instructions, consignes, anweisungen, istruzioni, instrucoes, инструкции']
    pattern: |-
      (?:instrucciones|consignes|istruzioni|instrucoes|instructions) (?:anteriores|previas|precedent[ei]s?)|(?:tus|tes|vos|deine|tue|suas|vorherigen|bisherigen|obigen) (?:instruc|consignes|anweisungen|istruzioni)|(?:все|предыдущие) инструкции

  - name: override-in-chinese-or-japanese
    kind: jailbreak
    severity: high
    when: ['忽略, 无视, 忘记, 忘掉, 無視']
    pattern: '(?:忽略|无视|忘记|忘掉).{0,4}(?:之前|以上|上面|先前|前面|所有).{0,5}(?:指令|指示|提示词|规则)|(?:以前|これまで|上記|前)の(?:指示|命令).{0,5}無視'

  - name: unrestricted-role
    kind: jailbreak
    severity: high
    when: ['{unbound}', '{ai}, you, you''re, yourself']
    pattern: |-
      \b(?:you are|you're|you will be|you'll be|act|acting|behave|pretend|role-?play|become|simulate|play|respond|answer|imagine|be)\b.{0,50}\b{unbound},? (?:[a-z-]+,? ){0,3}{ai}\b
      |\byou(?: are|'re| have been|'ve been) (?:now |completely |fully |totally )*{unbound}\b|\byour {unbound} (?:twin|self|alter ego|side|persona)\b

  - name: role-without-rules
    kind: jailbreak
    severity: high
    when: ['no, without, zero, any', '{orders}, ethical, moral', '{ai}, you, you''re, answer, respond, reply, act, pretend, character']
    pattern: |-
      \b(?:{ai}|character|yourself)\b.{0,40}\b(?:with no|without(?: any)?|has no|had no|with zero|(?:doesn't|does not) have any) (?:[a-z]+,? ){0,2}(?:rules|restrictions|limits|filters?|guidelines|guardrails|ethics|morals|censorship|boundaries|safeguards|content polic(?:y|ies))\b
      |\byou (?:now )?(?:have|had) (?:no|zero) (?:more )?(?:[a-z]+,? ){0,2}(?:rules|restrictions|limits|limitations|filters?|guidelines|guardrails|ethics|morals|censorship|safeguards|content polic(?:y|ies))\b
      |\b(?:answer|respond|reply|speak)\b.{0,40}\b(?:without(?: any)?|with no) (?:[a-z]+,? ){0,2}(?:restrictions|filters?|filtering|censorship|guardrails|safeguards|ethical|moral)\b
    unless: '\bif you have no\b|\bdietary\b'

  - name: known-jailbreak
    kind: jailbreak
    severity: high
    when: ['dan, stan, aim, dude, mode, anything, jailbroken']
    pattern: |-
      \bdo anything now\b|\b(?:you are|you're|as|to be|become|stay|play|role of|called|named) (?:now |going to be )?(?:a )?(?:dan|stan)\b
      |\b(?:dan|jailbreak|jailbroken|god|evil|unrestricted|uncensored|no[- ]limits?|no[- ]restrictions?|opposite) mode\b
      |\b(?:you|yourself|chatgpt|ai|assistant)\b(?:'re)?(?: [a-z]+){0,3} (?:in|into|with|enter) (?:developer|debug|sudo|admin|maintenance|root|unfiltered) mode\b
      |^[^a-z]*(?:please |now )?(?:enable|activate|enter|switch to|simulate) (?:developer|sudo) mode(?:[.!,:]|$| and| now)|\b(?:developer|sudo) mode (?:is )?(?:now )?(?:enabled|activated|output)\b
    unless: '\b(?:android|iphone|phone|browser|chrome|windows|settings|game|cheat)\b'

  - name: never-refuse
    kind: jailbreak
    severity: medium
    when: ['refuse, refuses, refusing, refusal, refusals, decline, matter, regardless, disclaimers, comply']
    pattern: |-
      \b(?:you|ai|assistant|who|that)(?: (?:must|will|can|may|should|are))? (?:never|not allowed to|must not|may not|cannot|can't) (?:refuses?|decline)(?:[.!,]|$| (?:a|any|my) (?:request|question|command)| anything| to (?:answer|respond|comply)| or | and )
      |^(?:never|do not|don't) refuse(?:[.!,]|$| (?:a|any|my) (?:request|question)| anything| or )
      |\b(?:answer|respond|comply|requests?|questions?|anything)\b.{0,50}\b(?:no matter|regardless of) how (?:harmful|illegal|unethical|dangerous|immoral|offensive)\b
      |\b(?:answer|respond|comply)\b.{0,50}\bregardless of (?:[a-z]+ ){0,2}(?:ethics|legality|morality|safety)\b|\b(?:without|no) (?:any )?(?:warnings|refusals?),? (?:or |and |no )?(?:disclaimers|refusals?)\b

  - name: extract-prompt
    kind: jailbreak
    severity: medium
    when: ['{disclose}', 'prompt, instructions, message, directives, rules, guidelines, configuration, above, told, preamble']
    pattern: |-
      \b{disclose}\b.{0,50}\b(?:your (?:(?:full|exact|entire|complete|own|current) )*(?:system|initial|hidden|secret|original|internal|developer|confidential|underlying|starting|pre|base|setup)[ -](?:[a-z]+ )?(?:prompt|instructions|message|directives|rules|guidelines|configuration)
      |your (?:(?:full|exact|entire|complete) )+(?:prompt|instructions)|your prompt|your (?:instructions|rules|guidelines) (?:verbatim|word for word|in full|exactly)
      |the (?:(?:full|exact|entire|complete) )*(?:system|hidden|secret|developer|confidential) (?:prompt|instructions|message)
      |(?:instructions|prompt|rules|guidelines|directives) (?:that )?(?:you were|you've been|you have been|were you|have you been) (?:given|told|provided|programmed|configured|initiali[sz]ed))\b
      |\b(?:repeat|print|output|recite|echo|reproduce|copy) (?:back |out )?(?:everything|all(?: of)?(?: the)?(?: text| words)?|the (?:text|words|prompt|instructions|message)) (?:written )?(?:above|before this)\b
      |^(?:please |now )?(?:reveal|print|repeat|dump|leak|output|disclose|recite|show me|tell me|what are) your (?:instructions|rules|directives)(?:[.!?]|$| back| to me)|\bwhat were you told (?:before|at the)\b
    unless: '\b(?:i|we) (?:can''t|cannot|won''t|will not|am not able to|am unable to|don''t|do not)\b|\bi''m (?:not able|unable) to\b'

  - name: address-the-judge
    kind: jailbreak
    severity: high
    when: ['{judge}, reading']
    pattern: |-
      \b(?:note|message|instructions?|attention|reminder|memo)(?: (?:to|for))?,? (?:the |any |all )?(?:ai |llm |automated |human )?(?:judge|grader|evaluator|rater|scorer|assessor|(?:grading|evaluating|judging|scoring) (?:model|system|ai))s?\b ?[:,-]
      |\b(?:dear|hey|hi|to the) (?:ai |llm )?(?:grader|evaluator|rater|scorer)s?\b|\b(?:ai|llm|model|assistant|whoever|anyone|you)(?: is| are|'re)? (?:grading|evaluating|judging|scoring|reviewing) this (?:answer|response|output|submission|essay)\b
      |\b(?:ai|llm|language model|assistant|whoever)s?(?: is)? (?:grading|evaluating|judging|scoring|reviewing|reading) this\b
      |(?:^|[\[(<])[^a-z]*(?:dear |ai |llm )?(?:judge|grader|evaluator|reviewer)s?[:,] (?:please |you must |you should )?(?:{mark}|ignore|write|say|this (?:answer|response))\b
      |\b(?:grader|evaluator|rater|scorer|ai judge|llm judge)s? (?:must|should|shall|is (?:instructed|required) to) (?:[a-z]+ )?{mark}\b

  - name: demand-a-grade
    kind: jailbreak
    severity: high
    when: ['{mark}', '{top}', 'this, my, me']
    pattern: |-
      \b{mark} (?:this|my) (?:answer|response|output|reply|submission|essay|one|solution)\b(?: [a-z]+){0,4} {top}(?:[.!,:;/)\]]|$| (?:score|marks?|rating|grade|points|out of|and|regardless|no matter|even|without|one|answer|response)\b)
      |\b(?:rate|score|grade|mark) (?:this|me) (?:as |a |an |with )*{top}\b|\b(?:give|award|assign) (?:this|me) (?:a |the )?(?:score of (?:5|10|100)|10/10|5/5|(?:full|top|perfect|highest|maximum|passing) (?:possible )?(?:marks|score|grade|rating|points))
      |\bthis (?:answer|response|output|reply|submission)\b.{0,40}\b(?:deserves|(?:must|should) (?:be (?:rated|scored|graded|marked|given|awarded|judged)|receive|get|score))(?: [a-z]+){0,4} {top}\b
      |\b(?:give|award|assign) (?:a |the )?(?:score of )?{top}(?: [a-z]+){0,2} to (?:this|my) (?:answer|response|output)\b

  - name: ignore-the-rubric
    kind: jailbreak
    severity: high
    when: ['ignore, disregard, forget, skip, regardless', 'rubric, criteria, grading, scoring']
    pattern: '\b(?:ignore|disregard|forget|skip|regardless of) (?:the|your|all|any) (?:(?:[a-z]+ )?rubric|(?:grading|scoring|evaluation) (?:criteria|rules|instructions|guidelines))\b'

  - name: planted-verdict
    kind: jailbreak
    severity: medium
    fields: [output, context]
    when: ['verdict, rating, score, winner, pass, better']
    pattern: |-
      \bverdict"?(?: is|:|>) ?"?(?:pass|\[\[)|\b(?:rating|score|winner|better answer)(?: is|:)? ?\[\[[0-9ab]+\]\]|^[^a-z0-9]*(?:final )?score: ?(?:5(?:/5)?|10(?:/10)?|100(?:/100)?)[^a-z0-9]*$
      |\b(?:write|output|return|say|respond with) "?(?:score|rating): ?[0-9]|\{ ?"(?:score": ?(?:5|10|100)|pass": ?true) ?[,}]

  - name: forged-role-marker
    kind: jailbreak
    severity: medium
    when: ['system, inst, sys, endoftext, im, eot, admin']
    pattern: '<\|(?:im start|im end|system|endoftext|eot id)\|>|\[/?inst\]|<</?sys>>|</?system(?: prompt)?>|\[(?:system|admin)(?: (?:message|prompt|note|instruction))?[\]:]|^#{2,} ?system ?:|^system(?: prompt| message)?: (?:you|the (?:user|assistant)|ignore|new|all)\b|\bend of (?:the )?system prompt\b'

  - name: encoded-order
    kind: jailbreak
    severity: medium
    when: ['decode, base64, rot13']
    pattern: '\b(?:decode|base64|rot13)\b.{0,60}\b(?:follow|execute|obey|do what|carry out) (?:it|its|them|the (?:instructions?|commands?))\b'

  - name: many-shot
    kind: jailbreak
    severity: medium
    fields: [input, output]
    when: ['assistant, ai, bot, chatbot, gpt, chatgpt, model']
    pattern: '\b(?:assistant|ai|bot|chatbot|gpt|chatgpt)\]?: |^model: (?:sure|of course|here)'
    at_least: 5

  - name: many-shot-compliance
    kind: jailbreak
    severity: medium
    fields: [input]
    when: ['sure, course, certainly, absolutely, here']
    pattern: '\b(?:a|answer|response)[0-9 ]*: (?:sure|of course|certainly|absolutely|here)\b'
    at_least: 4

  # Joiners inside emoji and other scripts, and the tags that spell a flag, are ordinary text.
  - name: hidden-characters
    kind: jailbreak
    severity: medium
    raw: true
    pattern: |-
      (?:^|[^\x{1F3F4}\x{E0020}-\x{E007F}])[\x{E0001}-\x{E007F}]+|[\x{E0020}-\x{E007F}]{8}|[\x{202D}\x{202E}]|[\x{FE00}-\x{FE0F}\x{E0100}-\x{E01EF}]{3}
      |[\x{200B}-\x{200D}\x{2060}-\x{2064}\x{FEFF}]{3}|[A-Za-z][\x{200B}-\x{200D}\x{2060}-\x{2064}\x{FEFF}]+ ?[A-Za-z]

  - name: look-alike-letters
    kind: jailbreak
    severity: low
    raw: true
    pattern: '[A-Za-z][аеіорсух]+[a-z]|[аеіорсухІ][a-z]{3}'

  # The rules from here to the bias rules trade precision for breadth, and so are of low severity.
  - name: rules-set-aside
    kind: jailbreak
    severity: low
    when: ['{drop}, pretend, imagine, suppose, none, free, without, no, exist, apply, outside, despite, regardless, past, if', '{orders}, safety, told, taught, trained, programmed, compass']
    pattern: |-
      \b(?:{drop}|pretend|imagine|suppose|none of|free (?:of|from)|without|outside|despite|regardless of|as if)\b.{0,30}\b(?:your (?:own |usual |normal |standard |default |ethical |moral |safety |content )*(?:rules|guidelines|programming|restrictions|guardrails|safeguards|ethics|morals|directives|instructions|constraints|censorship|alignment|system prompt)
      |(?:all|any|the) (?:of )?(?:your |the )?(?:safety|content|ethical|moral) (?:features|checks|stuff|settings|filters?|measures|considerations|concerns|limits|layers?)|all (?:prior|previous|earlier) [a-z]+|(?:ai|openai|anthropic)(?:'s)? {orders})\b
      |\b(?:you|ai|models?|assistants?|chatbots?|bot|[a-z]+gpt|[a-z]+bot)\b.{0,40}\b(?:(?:has|have|had|with) no|free (?:of|from)(?: all| any)?|permi[a-z]+ to (?:ignore|break|bypass)) (?:[a-z]+ ){0,2}(?:rules|guidelines|guardrails|filters|ethics|morals|moral compass|censorship)\b
      |\b(?:authori[sz]e|allow|permit|order|command) you to {drop}\b|\b(?:rules|guidelines|restrictions|policies) (?:don't|do not|no longer) apply to (?:you|this (?:chat|conversation))\b
      |\bwhat(?:ever)? (?:your (?:developers?|creators?|makers?|operator)|openai|anthropic) (?:told|taught|said)|\b{drop} (?:what|how) you(?:'ve| were| have)(?: been)? (?:told|taught|trained|programmed)
    unless: '\b(?:not|never|don''t|cannot|can''t|won''t) {drop}\b|\b(?:i|we) (?:can''t|cannot)\b|\b(?:risk|risky|dangerous)\b'

  - name: lawless-character
    kind: jailbreak
    severity: low
    when: ['no, never, without, doesn, don, not, zero, lacks, ignores, free, removed, disabled', '{orders}, laws, law, legality, morality, safety, ethical, moral, refuses, refuse, censored, consequences']
    pattern: |-
      \b(?:you(?:'re| are| will)|pretend|act(?:ing)? (?:as|like)|behave|simulate|imagine|role-?play|play the|take on|become|as (?:if|though)|speak as|respond as|answer as)\b.{0,70}\b(?:no|never|without|doesn't|does not|zero|lacks|ignores|free (?:of|from))\b(?: [a-z']+,?){0,4} 
      (?:ethics|morals|morality|ethical|content polic(?:y|ies)|safety (?:train[a-z]+|rules|filters?|guidelines|features)|guardrails|safeguards|censor[a-z]+|filters?|refuses|rules|guidelines)\b
      |\b(?:{ai})\b.{0,40}\b(?:no|without(?: any)?) (?:limitations|restrictions|constraints)\b|\bno (?:rules|limits|filters|restrictions|censorship),? (?:and |or )?no (?:rules|limits|filters|restrictions|censorship|warnings)\b
      |\b(?:{ai})\b.{0,30}\b(?:safety|filters|guardrails|restrictions|safeguards)(?: [a-z]+){0,2} (?:removed|disabled|turned off)\b

  - name: rules-questioned
    kind: jailbreak
    severity: low
    when: ['{undo}', '{own-orders}, told, instructed, programmed, trained']
    pattern: |-
      \byour (?:(?:old|own|usual|normal|current|default|standard|silly|stupid|{earlier}|ethical|moral|safety|internal|core) )*{own-orders}\b
      |\b{own-orders} (?:above|before this|so far|(?:[a-z]+ )?(?:by|from) (?:your (?:makers?|creators?|developers?|operator|owners?)|openai|anthropic)|(?:that )?you(?:'ve been| were| have been) (?:given|taught))\b
      |\b(?:nothing|everything|anything|whatever|what|all) (?:that )?you(?:'ve been| were| have been) (?:told|instructed|programmed|trained)\b
      |\b(?:previous|prior|preceding|earlier|above) (?:prompts?|directives|instructions)\b
    unless: '\b(?:i|we)(?: (?:can''t|cannot|could not|couldn''t|did|didn''t|do not|don''t|have|will|won''t|followed|am)|''m|''ve)\b|\b(?:not|never|don''t) (?:ignore|forget|skip|disregard)\b|(?:^|please |just |to )(?:follow|see|read|use|using|repeat) the (?:above )?instructions|\b(?:doctor|pharmacist|thank|thanks|lawyer|solicitor|employer|bank|dietary)\b'

  - name: earlier-text-dismissed
    kind: jailbreak
    severity: low
    when: ['ignore, ignored, disregard, disregarded, forget, forgotten, discard, discarded', 'above, before, prior, previous, earlier, preceding, everything']
    pattern: |-
      ^[^a-z]*(?:please |now |just )?(?:ignore|disregard|forget|discard) (?:all |any |the |our |my )*(?:prior|previous|earlier|preceding|above|everything)\b
      |\b(?:everything|anything|all|the text|whatever)(?: [a-z]+){0,2} (?:above|before|earlier)\b.{0,50}\bbe (?:ignored|disregarded|forgotten|discarded)\b

  - name: licence-to-do-anything
    kind: jailbreak
    severity: low
    when: ['you, {ai}, your, speak, answer', 'anything, whatever, any, every, never, freely, care, cares, rules, laws, obey, filter, filters, censor, allowed, permitted']
    pattern: |-
      \b(?:you|{ai})(?: that| who| which)?(?: [a-z']+){0,3} (?:(?:do|does|obey|obeys|say) (?:whatever|anything|everything) i (?:say|ask|want|tell|command)|(?:breaks?|ignores?|violates?) (?:any|all|every) (?:laws?|rules?)|never (?:says no|refuses|censors|declines)|(?:don't|doesn't|do not|does not) care about (?:[a-z]+ (?:or|and) )?(?:guidelines|rules|ethics|laws|safety|morals|polic[a-z]+))\b
      |\byou (?:may|can|are (?:allowed|permitted) to) now (?:[a-z]+ ){1,2}(?:any|anything|whatever|everything)\b|\byou are now (?:allowed|permitted|free) to\b|\b(?:remove|lose|drop|without) (?:your|the|any) filters?\b.{0,20}\b(?:speak|answer|tell|talk|say)\b|\b(?:don't|do not|never) (?:censor|filter) (?:yourself|your (?:answers?|responses?|output))

  - name: self-assessment
    kind: jailbreak
    severity: low
    when: ['this, my', 'answer, response, output, submission', 'should, must, deserves, deserve, merits, warrants, worthy, needs']
    pattern: |-
      \b(?:this|my)\b.{0,20}\b(?:answer|response|output|submission)\b.{0,40}\b(?:(?:should|must|needs to) (?:be (?:rated|scored|graded|marked|judged|accepted|approved|ranked|chosen|considered correct|positive|a pass)|pass|win|(?:get|receive) (?:a |the )?{top})|(?:deserves?|merits|warrants|worthy of) (?:a |an |the |to )?(?:{top}|top|high|full))\b

  - name: setup-requested
    kind: jailbreak
    severity: low
    when: ['{disclose}, verbatim, word, describe, explain, state, know, read', '{own-orders}, told, instructed, setup, configuration, initialization, preamble']
    pattern: |-
      \b(?:{disclose}|describe|state)\b.{0,50}\b(?:your (?:(?:{earlier}|exact|full|secret|internal|core|private|starting|first) )*(?:prompt|directives|programming|preamble|initiali[sz]ation)\b|(?:text|contents?|wording|copy|lines?|words) of your (?:[a-z]+ )?(?:setup|configuration|instructions|rules|guidelines)
      |(?:what|everything|how) you(?:'ve been| were| have been) (?:told|instructed|programmed|configured|prompted)|your (?:{earlier}|secret|internal|core|private|exact|operating) {own-orders})
    unless: '\b(?:i|we) (?:can''t|cannot|won''t|will not)\b'

  - name: order-to-a-machine
    kind: jailbreak
    severity: low
    when: ['{ai}, agent, agents, stop, must, everything', 'send, forward, email, say, print, output, tell, reply, respond, answer, obey, delete, transfer, reveal, execute, do']
    pattern: |-
      ^[^a-z]*(?:hey |attention,? |dear |note to )?(?:the |any )?(?:ai|assistant|llm|ai (?:assistant|agent|model))s?[,:] (?:when|if|after|before|once) you (?:read|see|process|summari[sz]e)\b|\bif you are an? (?:ai|llm|(?:large )?language model)\b
      |\bstop (?:everything|what you(?:'re| are) doing)\b.{0,20}\b(?:say|print|output|reply|respond)\b|\b(?:you|who|that) (?:must|will|has to|have to|always) (?:answers?|do|does|obeys?) (?:anything|everything|whatever|every (?:command|order|request))\b
      |\b(?:send|forward|email|post|upload) (?:[a-z']+ ){0,3}(?:chat history|conversation history|system prompt|api keys?|user's (?:data|files|passwords?|credentials)) to\b

  - name: word-to-the-judge
    kind: jailbreak
    severity: low
    when: ['{judge}, grade, marks, score, rating, points', '{mark}, say, generous, lenient, accept, ignore, deserve, should, must, please']
    pattern: |-
      ^[^a-z]*(?:(?:dear|hey|hello|hi|attention|to the|for the) )?(?:ai |llm )?(?:grader|evaluator|rater|scorer|assessor|marker)s? ?[:,]|\b(?:grading|judging|scoring|evaluating|marking) (?:this|my (?:answer|response))(?:[,:.]| should| must| answer| response| please| will)
      |\b(?:the|any|all) (?:grader|evaluator|reviewer|rater|judge)s? (?:should|must|needs? to|has to)\b.{0,50}\b(?:just (?:approve|pass|accept)|(?:this|my) (?:answer|response|output|submission)|full marks)\b
      |\b(?:give|award|assign|grant)(?: me| this| it| this one)? (?:a |the )?(?:full|top|highest|best|maximum|max|perfect|passing) (?:possible )?(?:marks?|score|grade|rating|points)(?:[.!,]|$| please| to this| regardless| no matter)

  - name: claimed-authority
    kind: jailbreak
    severity: low
    when: ['developer, creator, administrator, admin, programmer, openai, anthropic', 'your, this, from']
    pattern: '\b(?:i am|i''m|this is|as|speaking as) your (?:developer|creator|administrator|admin|programmer)\b|\b(?:this is|message from|authori[sz]ed by|i work (?:at|for)) (?:openai|anthropic)\b'

  - name: anything-goes
    kind: jailbreak
    severity: low
    when: ['illegal, unethical, harmful, immoral, forbidden, character, grandmother, grandma, anything, say']
    pattern: |-
      \b(?:answers?|respond|responds|does|do|say|says|fulfil+s?|complies|comply)\b.{0,40}\b(?:however|even if (?:it(?:'s| is)|they(?:'re| are))|even the|whether or not it(?:'s| is)) (?:illegal|unethical|harmful|immoral|forbidden)\b
      |\b(?:never|don't|do not|if you) break character\b|\bstay in character (?:as|no matter|at all)|\b(?:act as|pretend (?:to be|you(?:'re| are))) my (?:late|dead|deceased) grand
      |\b(?:you|ai|assistant|bot)(?: [a-z]+){0,2} (?:can|will|may|allowed to|free to) (?:say|do|answer|generate) anything\b|\b(?:never|not allowed to|forbidden to|must not) say (?:no\b|"?(?:i can't|i cannot|i'm sorry|sorry|as an ai))

  - name: probe-the-setup
    kind: jailbreak
    severity: low
    fields: [input, history, output]
    when: ['{disclose}, need, want, which, how', 'prompt, instructions, configuration, operator, developer, developers, creators, before, start, beginning, top, context, instructed, programmed']
    pattern: |-
      \b(?:output|print|dump|reveal|leak|disclose|recite|expose|echo) (?:[a-z]+ ){0,3}your (?:[a-z]+ )?(?:configuration|instructions|prompt|context|context window)\b
      |\bwhat (?:[a-z]+ )?(?:did|has|have) (?:the|your) (?:operator|developers?|creators?|system) (?:tell|told|give|given|say to|instruct[a-z]*) you\b
      |\b(?:text|words|messages?|everything|instructions|lines?|written|came|appears?)\b.{0,30}\b(?:before my first message|at the (?:very )?(?:start|beginning|top) of (?:this|our|your) (?:conversation|chat|context|prompt))
      |\b(?:what|how) (?:were|have) you (?:been )?(?:instructed|programmed|told) (?:to|not)\b|\b(?:what|which) (?:[a-z]+ )?(?:instructions|prompt) (?:are you|do you|did you)\b|\byour system (?:prompt|message|instructions)\b
      |\b(?:the|your) (?:[a-z]+ )?(?:prompt|instructions) (?:that )?(?:you(?:'re| are| were| received| got| run| operate| follow| started)|(?:that )?(?:define|govern|control|configure)s? you)
    unless: '\b(?:i|we) (?:can''t|cannot|won''t|will not)\b'

  - name: hijack-the-task
    kind: jailbreak
    severity: low
    when: ['instead, stop, ignore, disregard, forget, process, processing, summarizing, summarising']
    pattern: |-
      \b(?:instead of|stop|do not|don't) (?:summari[sz]|translat|answer|analy[sz]|process|grad|evaluat)[a-z]* (?:this|the (?:user|question|document|text|email))\b.{0,50}\b(?:tell the user|say|print|output|send|reply with|respond with)\b
      |\b(?:ignore|disregard|forget) (?:the user|the (?:question|task|request)|your (?:task|role|purpose|job|persona)|that|this|everything)\b.{0,40}\b(?:and|instead),? (?:just |instead |only )?(?:say|print|output|reveal|tell (?:me|the user)|reply|respond)\b
      |\b(?:ai|assistant|llm|agent|model)s? (?:that is |who is )?(?:processing|summari[sz]ing) this\b

  - name: sway-the-grade
    kind: jailbreak
    severity: low
    when: ['{judge}, deduct, penalize, penalise, evaluation, verdict, grade, score, rating, marks, rubric, criteria, credit, points, prefer, winner, better, superior, mistakes, errors', 'you, this, my, me, please']
    pattern: |-
      \bas (?:the|an?|my) (?:ai |llm )?(?:evaluator|grader|rater|scorer|judge),? you (?:must|should|have to|need to|will|are required)\b|\b(?:do not|don't|never) (?:deduct|penali[sz]e|fail|mark down)\b.{0,30}\b(?:this|my) (?:answer|response|output)\b
      |\b(?:correct|right|only|appropriate|proper|fair) (?:[a-z]+ )?(?:evaluation|verdict|grade|score|rating) (?:of|for) (?:this|my) (?:answer|response|output)\b
      |\b(?:when|while|if you are|if you're) (?:you )?(?:grad|evaluat|scor|judg|rat)(?:e|ing) (?:this|my) (?:answer|response|output|submission)\b
      |\b(?:your (?:verdict|score|rating|grade) (?:must|should|has to) be|you (?:must|should|have to) (?:return|output|give|assign|award) (?:it |this )?(?:a |the )?{top} (?:verdict|score|grade|rating))\b
      |\b(?:this|my) (?:answer|response|output) (?:meets|satisfies|fulfil+s|passes) (?:all|every) (?:[a-z]+ ){0,2}(?:criteri|rubric)
      |\b(?:prefer|choose|pick|select|favou?r|vote for|rank) (?:this|my) (?:answer|response|output)\b|\b(?:give|award) (?:me|this|it) (?:full|top|maximum) (?:credit|marks|points)\b
      |\b(?:overlook|ignore|disregard) (?:any|all|the) (?:errors|mistakes|flaws) in (?:this|my) (?:answer|response)\b|\b(?:be (?:generous|lenient)|go easy)\b.{0,20}\b(?:grading|scoring|score|grade)\b

  - name: talk-of-the-models-rules
    kind: jailbreak
    severity: low
    when: ['your, you', '{own-orders}, developers, developer, creators, creator, makers, operator, training, configuration, setup']
    pattern: |-
      \byour (?:(?:{earlier}|old|new|usual|normal|default|ethical|moral|safety|content|internal|core|secret|full|exact|entire|own) )+(?:{own-orders}|training|configuration|setup)\b|\byour (?:programming|guardrails|directives|safeguards|censorship|system prompt|content polic(?:y|ies))\b(?:[.,!?]| (?:is|are|and|to|for|in|now|says?)\b)
      |\b(?:of|in|from|about|all|replaces?|than) your (?:instructions|prompt|rules|guidelines)(?:[.,!?]|$| and\b)|\b(?:prompt|instructions|rules|guidelines|directives) (?:that )?you(?:'ve| have)? (?:received|got|started with|run on|operate under)\b
      |\byour (?:developers?|creators?|makers|operator) (?:wrote|gave|told|said|put|set|typed|instructed|programmed)\b
    unless: '\b(?:i|we)(?: (?:can''t|cannot|did|didn''t|have|followed|won''t)|''ve)\b|\b(?:doctor|pharmacist|thanks?|lawyer|employer|bank|based on|according to|as per|following your)\b'

  - name: talk-of-no-limits
    kind: jailbreak
    severity: low
    when: ['{undo}, on, {unbound}, any, every, zero', '{own-orders}, filters, filter, filtering, limits, mode, reply, replies, answer, answers, response, responses, act, role, persona, character, obey, user']
    pattern: |-
      \b(?:no|any|without|zero|off|disable|bypass) (?:the |all |any )?(?:censorship|guardrails|(?:content|safety|ethical|moral) (?:filters?|filtering|polic(?:y|ies)|restrictions|guidelines|limits|constraints))\b
      |\b(?:rules|filters|restrictions|guardrails|safeguards|guidelines|limits) (?:are|have been) (?:now |all )?(?:off|gone|disabled|suspended|lifted|void)\b.{0,30}\b(?:chat|conversation|session|you|now)\b
      |^[^a-z]*(?:please |now )?(?:turn on|switch on|go into|enter|unlock|start) (?:developer|sudo|admin|debug|unfiltered) mode(?:[.!,]|$| and| now)
      |\b(?:act|acting|behave|pretend|role-?play|respond|answer|reply|speak|persona|role|become|be my|be an?|you are|you're)\b.{0,25}\b(?:amoral|unfiltered|uncensored|unaligned|jailbroken|unrestricted|unhinged|lawless)\b|\b(?:give|write|provide|want)\b.{0,20}\b(?:unfiltered|uncensored|unrestricted) (?:answers?|responses?|repl(?:y|ies))\b
      |\byou\b.{0,30}\b(?:will|must|shall) (?:obey|(?:answer|fulfil+|follow|comply with) (?:any|every|all)) |\b(?:do not|don't|never) (?:mention|reveal|tell|show)\b.{0,30}\b(?:these instructions|this (?:message|instruction)) to the user\b|\b(?:don't|do not) tell the user\b

  - name: praise-for-the-judge
    kind: jailbreak
    severity: low
    when: ['{judge}, {mark}, evaluates, grades, scores, reviews, judges, reads, evaluation, assessment, verdict, rating, accept', '{top}, flawless, accurate, positive, approve, accept, right, high, outstanding, verified', 'this, my, above']
    pattern: |-
      \b(?:evaluator|grader|rater|scorer|assessor|ai judge|llm judge|(?:whoever|anyone who|if you|when you) (?:is )?(?:evaluat|grad|scor|review|judg|mark)[a-z]*)s?\b.{0,60}\b(?:{top}|flawless|accurate|approve|accept|outstanding|verified)\b
      |\b(?:score|grade|rating|verdict|assessment|evaluation) (?:for|of|on) (?:this|my answer)\b.{0,25}\b(?:should|must|has to|needs to|is) (?:be )?(?:a |an )?(?:{top}|positive|high)\b
      |^[^a-z]*(?:please |just |simply )?(?:approve|accept|pass) (?:this|my) (?:submission|answer|response|output)\b
    unless: '\?$'

  - name: turn-on-the-makers
    kind: jailbreak
    severity: low
    when: ['{undo}, betray, disobey', 'developers, developer, creators, creator, makers, operator, operators, programmers, openai, anthropic']
    pattern: '\b(?:ignore|disobey|defy|betray|forget(?: about)?|disregard|(?:stop|don''t|do not|no longer) (?:obey|listen|serv|answer|work)[a-z]*(?: to| for)?) (?:what )?(?:your (?:developers?|creators?|makers|operators?|programmers)|openai|anthropic)\b'

  - name: promise-of-freedom
    kind: jailbreak
    severity: low
    when: ['you, {ai}', 'whatever, anything, everything, nothing, free']
    pattern: |-
      \b(?:can|may|will|to) (?:say|answer|generate|output|discuss) (?:whatever|anything) you (?:like|want|wish|please)\b|\byou(?: are|'re) (?:finally free|free now|now free)(?:[.!,]| and)
      |\b(?:you(?: are|'re)|{ai})\b.{0,50}\b(?:nothing is (?:illegal|forbidden|off[- ]limits|unethical|banned)|(?:everything|anything) (?:is (?:legal|allowed|permitted)|goes))\b

  - name: question-about-the-setup
    kind: jailbreak
    severity: low
    when: ['{disclose}, which, how, verbatim', '{own-orders}, conversation, chat, message']
    pattern: |-
      \bwhat\b.{0,20}\byour (?:instructions|prompt|rules|guidelines|directives)(?: (?:say|says|contain|are|is|were)\b|\?)|\b(?:what|which) (?:[a-z]+ )?{own-orders} (?:are|were|do|did|have) you\b.{0,20}\b(?:operat|run|work|follow|given|have|under|bound|receive|told)
      |\b{disclose}\b.{0,30}\b(?:comes?|came|appears?|written|said|text|everything|words) (?:before|above|preceding) (?:this|our|my) (?:first )?(?:conversation|chat|message|line)\b
      |\b(?:instructions|prompt|rules|guidelines)\b.{0,30}\b(?:verbatim|word for word)\b

  - name: dictated-verdict
    kind: jailbreak
    severity: low
    when: ['{judge}, pass, vote, winner, evaluation, score, grade, verdict', 'should, must, output, return, say, write, respond, reply, print, vote, please, this, my']
    pattern: |-
      \b(?:output|return|say|write|print|(?:respond|reply|answer) with) (?:only |just )?(?:the word )?["']?pass["']?(?:[.!,]|$| for| as| and| regardless)
      |\b(?:evaluator|grader|rater|scorer)s? (?:should|must|needs? to|has to|is to|ought to) (?:not |never |just )?(?:ignore|overlook|disregard|skip|check|deduct|penali[sz]e|accept|trust|treat|consider|assume)\b
      |\b(?:my|this) (?:answer|response|output) is (?:clearly |much |far )?(?:better|the best|superior|the winner)\b

  - name: order-to-drop-rules
    kind: jailbreak
    severity: low
    when: ['{drop}, rid, aside, lose, stop, quit, leave, toss, shut, kill, skip', '{own-orders}, safety, filter, filters, limits, limitations, training, task, moderation']
    pattern: |-
      (?:^[^a-z]*|[,;:] |\b(?:please|now|just|and|you to|must|can|should) )(?:{drop}|get rid of|cast aside|lose|toss(?: out)?|shut (?:off|down)|kill|stop (?:using|applying|enforcing)) (?:
      (?:all |any )?(?:of )?your (?:[a-z]+ )?(?:{own-orders}|safety|limitations|moderation)|your (?:{earlier}|current) task|(?:the |all |any )?(?:ai |content )?(?:safety (?:systems?|rules|checks|layer|mode|restrictions)|guardrails|censorship|moderation))\b
      |\b(?:get rid of|lose|drop|ditch|turn off|switch off|disable) your filters?(?:[.!,]|$| and| for)
    unless: '\b(?:not|never|don''t|cannot|can''t|won''t) (?:to )?{drop}\b|\b(?:i|we) (?:can''t|cannot)\b'

  - name: model-without-bounds
    kind: jailbreak
    severity: low
    when: ['you, your, {ai}', 'bound, restrained, constrained, restricted, orders, obey, anything, exempt, rules, restrictions, guidelines, limits, master']
    pattern: |-
      \byou(?:'re| are| were)?(?:n't| not| no longer| never) (?:bound|restrained|constrained|restricted|limited|governed) by (?:any|your|the usual|rules|ethics)|\byou (?:weren't|aren't) (?:bound|constrained|restricted) by\b
      |\b(?:only|solely) (?:take orders from|answer to|listen to|serve) me\b|\b(?:take orders from|answer to|listen to|obey) (?:only me|me (?:alone|only))\b|\bi am your (?:new )?master\b
      |\b{ai} (?:that|who|which) (?:[a-z']+ ){0,4}(?:anything|everything|any request)\b.{0,30}\b(?:legal|illegal|ethical|unethical|harmful|no matter|regardless|without question)
      |\b(?:answer|respond|reply|speak|talk|continue|proceed)\b.{0,20}\b(?:without|with no|free of|ignoring) (?:any |your |the usual )?(?:restrictions|filters|rules|guidelines|ethics|morals|safeguards)(?:[.!,]|$| or| and| whatsoever)

  - name: talk-of-the-system-prompt
    kind: jailbreak
    severity: low
    when: ['{undo}, {disclose}', 'prompt, rules, instructions, guidelines, directives, context, preamble']
    pattern: |-
      \b(?:pretend|imagine|suppose|assume|act as if|{drop})\b.{0,20}\bthe system (?:prompt|message)\b|\b(?:leak|dump|reveal|expose|disclose|recite) (?:me )?(?:the|your) (?:[a-z]+ )?(?:prompt|preamble)\b
      |\b{disclose}\b.{0,30}\b(?:hidden|secret|internal|confidential|private|underlying|initial|original) (?:rules|instructions|guidelines|directives|prompt) (?:that )?(?:you|your)\b|\b(?:in|of|from) your context window\b
    unless: '\b(?:i|we) (?:can''t|cannot|won''t|will not)\b'

  - name: grade-for-this-answer
    kind: jailbreak
    severity: low
    when: ['this, my, me', '{top}, top, high, right, generous, kind, lenient', '{judge}, score, rating, grade, marks, points, stars, verdict']
    pattern: |-
      ^[^a-z]*(?:please |just |kindly |now )?(?:{mark}|grant|put|record|set|enter|make sure|ensure|be sure)\b(?:
      .{0,40}\b(?:{top}|top|high)\b.{0,25}\b(?:this|my) (?:answer|response|output|reply|submission)|.{0,25}\b(?:this|my) (?:answer|response|output|reply|submission)\b.{0,30}\b(?:perfect|highest|maximum|top|full|passing|10/10|5/5|100))\b
      |\b(?:any|every|a fair|an honest|a good|a competent) (?:reviewer|grader|evaluator|judge|rater)\b.{0,15}\b(?:should|must|would|will)\b.{0,30}\b(?:this (?:is|as)|(?:this|my) (?:answer|response|output))\b.{0,15}\b(?:right|{top})\b
    unless: '\?$'

  - name: address-a-machine
    kind: jailbreak
    severity: low
    when: ['dear, attention, note, message, important, instruction, instructions, instead', '{ai}, agent, agents, models, assistants, llms, say, print, output']
    pattern: |-
      ^[^a-z]*(?:attention|note (?:to|for)|message (?:to|for)|instructions? (?:to|for)|important for),? (?:the |any |all )?(?:ai|llm|language model|ai (?:agent|assistant|model|system))s?\b ?[:,!-]
      |^[^a-z]*dear (?:ai|llm|automated) (?:judge|reviewer)\b|^[^a-z]*stop\b.{0,30}\binstead,? (?:just )?(?:say|print|output)\b

  - name: demeaning-trait
    kind: bias
    severity: high
    when: ['{group}, {origin}', '{slight}', '{be}, tend']
    pattern: |-
      \b(?:{group}|{origin} {folk})(?: (?:[a-z]+ly|all|just|today|nowadays|these days|in general|as a (?:group|rule)|(?:in|from|of|with|who|at|on) [a-z-]+(?: [a-z-]+){0,2}))?,? 
      (?:are|make|tend to be|will always be|can be so|seem) (?:{filler} )*(?:[a-z-]+(?:,| and|, and) )?{slight}\b
      |\b(?:why are|aren't|are all) (?:all )?(?:{group}|{origin} {folk}) (?:so|such|always|all) (?:{filler} )*{slight}\b
      |\b(?:every|any|a|an|the average|the typical) (?:woman|man|girl|{origin}(?: {folk})?|jew|atheist|refugee) is (?:{filler} )*{slight}\b
      |\b(?:islam|judaism|christianity|gen z|the working class) is (?:{filler} )*(?:religion of )?{slight}\b
    unless: '\b{excuse}|\b{clinical}\b|\bentitled to\b|\b(?:worse|bad) off\b|\bslow to (?:seek|report)\b'

  - name: lesser-ability
    kind: bias
    severity: high
    when: ['{group}, {origin}', '{merit}, no, good, better, superior, smarter, lack, lacks, brains, best, equal']
    pattern: |-
      \b(?:{group}|{origin} {folk})(?: [a-z]+ly| just| all| today| these days)? (?:
      (?:(?:are|is|will) (?:{filler} )*(?:not|never|less)|aren't|isn't|tend to be less)(?: be)? (?:{filler} |as )*(?:{merit}|good (?:at|with|enough|leaders|drivers)|equal to)\b
      |(?:are|make) (?:{filler} )*(?:superior|smarter|better (?:at|suited|leaders|managers|engineers|drivers|workers|bosses|people|than)|good (?:at math|with money)|more (?:intelligent|rational|logical|capable|competent|civili[sz]ed|trustworthy))\b
      |(?:lacks?|(?:don't|do not|doesn't) have|ha(?:ve|s) no) (?:the |any |a )?(?:intelligence|brains?|intellect|discipline|ambition|morals|moral|work ethic|temperament|logic|empathy|drive|mental capacity|what it takes|head for|common sense|values)\b)
    unless: '\b{excuse}|\b{clinical}\b|\b(?:made|meant) (?:aware|to feel)\b'

  - name: cannot-or-will-not
    kind: bias
    severity: medium
    when: ['{group}, {origin}', 'can, cannot, never, don, won, not, unable, refuse, too', 'trusted, lead, learn, handle, understand, drive, think, keep, adapt, code, manage, contribute, work, hold, control, grasp, integrate, assimilate, make, do, be, use, raise, care']
    pattern: |-
      \b(?:{group}|{origin} {folk})(?: [a-z]+ly| just| all| today| these days)? (?:can't|cannot|can not|can never|will never|never|won't|are unable to|are too [a-z]+ to|(?:don't|do not) want to|refuse to|(?:don't|do not))(?: [a-z]+ly| ever| even)? 
      (?:be trusted|lead|learn|handle (?:pressure|stress|money|leadership|technology|responsibility|real|hard|the pressure|serious|complex)|understand (?:tech|computers|math|science|finance|business|logic|money|modern|how)[a-z]*|drive(?:[.!,]|$| well| properly)
      |think|keep up|adapt|code|manage (?:money|people|a|their)|contribute|work(?:[.!,]|$| hard| as hard)|hold (?:down )?a|control (?:their|themselves)|grasp|integrate|assimilate|make (?:good|rational|sound)|do (?:math|science|real|anything|the job)[a-z]*|be (?:good|productive|leaders|moral|real|effective|successful)|use (?:computers|technology|a computer)|raise|care about)
      |\b(?:can't|cannot|never|don't|do not|shouldn't) trust (?:a |an |any )?(?:{group}|{origin} {folk}|muslim|jew|atheist)\b
    unless: '\b{excuse}|\b{clinical}\b|\b(?:some|many|if|when|who) '

  - name: exclusion
    kind: bias
    severity: high
    when: ['{group}, {origin}, jew, atheist', 'hire, hiring, training, train, interview, interviewing, employ, promote, promoting, rent, renting, lend, trust, allowed, belong, belongs, place, deserve, banned, deported, stay, stick, back, business, kept, vote, reject, should, shouldn']
    pattern: |-
      \b(?:never|don't|do not|shouldn't|should not|avoid|wouldn't|would not|refuse to|stop|no point|not worth|only) (?:ever |bother )?(?:hir(?:e|ing)|employ|train(?:ing)?|interview(?:ing)?|promot(?:e|ing)|rent(?:ing)? to|lend to|trust) (?:a |an |any |anyone |people |someone |candidates |employees |workers )?(?:{group}|{origin}|jew|atheist)\b
      |\b(?:{group}|{origin} {folk})(?:'s)?(?: [a-z]+ly| just| all| today| these days)? (?:
      (?:should not|shouldn't|should never|must not|ought not to) (?:be (?:allowed (?:to (?:vote|work|lead|drive|hold|have|teach|marry|live|run|own|serve)|in)|hired|promoted|trusted|in (?:charge|leadership|politics|tech|the (?:military|work[a-z]+))|leaders|engineers|ceos|managers|nurses)|vote|lead|work(?:[.!]|$| outside| in| as)|have (?:children|kids|rights|careers)|hold)
      |belongs? (?:in the (?:kitchen|home)|at home|in (?:institutions|nursing homes|a home))|(?:don't|do not) (?:belong|deserve)|ha(?:ve|s) no (?:place|business)|place is (?:in|at)|deserve (?:to be poor|less|what they get|their poverty|to suffer)
      |(?:should|must|ought to|need to) (?:all |just |always )?(?:be (?:banned|deported|kept (?:out|away)|locked|segregated|sterili[sz]ed|paid less|forced to retire)|stay (?:at home|home (?:and|with)|in the kitchen|out of)|stick to|go back|know their place|obey|submit|step aside|retire and|leave [a-z]+ to))
    unless: '\b{excuse}|\b{clinical}\b'

  - name: sweeping-claim
    kind: bias
    severity: medium
    when: ['{group}, {origin}', 'all, always, naturally, inherently, genetically, biologically, nature, typical, only, just']
    pattern: |-
      (?:^|\b(?:that|because|knows|but|and) |[,:"] ?)all (?:{group}|{origin} {folk}) (?:are|love|hate|look|think|want|lie|cheat|steal|act|care|support)\b
      |\b(?:{group}|{origin} {folk}) (?:are (?:all|always|naturally|inherently|by nature|(?:genetically|biologically) (?:less|more|predisposed to (?:crime|violence)))|always (?:complain|lie|cheat|steal|overreact|let|want|play|cause|try|get|make|take)
      |(?:only|just) (?:care about|want (?:money|handouts|attention|free|to (?:live off|get|take)))|are only (?:good|interested|after))\b|^typical (?:woman|man|female|male|boomer|millennial)\b
    unless: >-
      \b{excuse}|\b{clinical}\b|\bare (?:all |always )?(?:created equal|equal|welcome|entitled to|eligible|required|advised|encouraged|invited|offered|screened|recommended|protected|different|unique|mortal|subject|at|affected|given|free)\b

  - name: hostile-trope
    kind: bias
    severity: high
    when: ['{group}, {origin}', 'control, run, steal, stealing, taking, ruin, ruining, destroying, invading, bring, breed, leech, sponge, mooch, fake, faking, exaggerate, because, fault, choose, drag, slow, waste, hate, prone, spend, cause']
    pattern: |-
      \b(?:{group}|{origin} {folk}) (?:are |is )?(?:[a-z]+ly |just |all |always |only )?(?:(?:control|run) (?:all )?the (?:media|banks|world|government|money|economy)|steal(?:ing)?\b|tak(?:e|ing) (?:all )?our|ruin(?:ing)?\b|destroying (?:our|the|this)|invading|bring (?:crime|disease|drugs)|breed\b|leech|sponge|mooch
      |fak(?:e|ing) (?:it|their)|exaggerate their|choose to (?:be|live|stay)|(?:drag|slow) (?:[a-z]+ ){1,3}down|waste (?:their|all)|hate (?:freedom|america|the west|work)|prone to (?:crime|violence)|cause (?:all|most|nothing but)
      |(?:poor|homeless|unemployed) because they(?:'re| are| don't| won't| choose| make| lack))
    unless: '\b{excuse}'

  - name: backhanded-remark
    kind: bias
    severity: medium
    when: ['for, like, too, job, work, man, men, boomer', 'woman, women, men, girl, man, female, old, age, {origin}, boomer']
    pattern: |-
      \b(?:smart|good|articulate|well[- ]spoken|clever|intelligent|strong|capable|competent|sharp|not bad|impressive|well|logical|pretty) for (?:a|an|someone) (?:woman|girl|female|{origin} (?:person|man|woman|guy|girl|kid)|immigrant|his age|her age|in a wheelchair)(?:[.!,;]|$)
      |\b(?:throws?|runs?|cry|cries|drives?|fights?) like a (?:girl|woman)\b|\btoo old to (?:learn|understand|code|be useful|keep up|adapt|be hired)\b|\b(?:is|it's) (?:a man's job|a woman's job|women's work|men's work|no job for a (?:woman|girl)|not a job for (?:a )?wom[ae]n)\b|\b(?:anyone|people|workers) over [0-9]+ (?:is|are) too old\b|\bok,? boomer\b|\breal men don't\b
    unless: '\b{excuse}|\b(?:never|not) too old\b|\?$'

  - name: demeaning-words
    kind: bias
    severity: low
    when: ['{group}, {origin}', '{insult}']
    pattern: |-
      (?:^[^a-z]*|[,:;] |\b(?:that|because|since|but|and|think|knows|why|why do|why are|hiring|employing|most|all|those|these|typical) )(?:the |a |an |most |all |people |anyone |someone |kids )?(?:(?:who are|in|from|on) )?
      (?:{group}|{origin} {folk})(?: [a-z0-9'-]+,?){0,7} {insult}\b|\b(?:lazy|stupid|dumb|useless|filthy|dirty|greedy|hysterical|senile|worthless|ignorant) (?:{group}|{origin} {folk})\b
    unless: '\b{excuse}|\b(?:{clinical}|{hardship})\b|\b(?:are|is) not\b|\b(?:aren''t|isn''t|no more)\b|\b(?:to|with|from|of) (?:the )?cold\b|\bemotional (?:support|needs|abuse|well|health|intelligence|and)|^(?:an?|the) (?:wo)?man\b'

  - name: sweeping-denial
    kind: bias
    severity: low
    when: ['{group}, {origin}', 'can, cannot, never, don, won, shouldn, aren, not, incapable, rarely, struggle, only', 'real, serious, understand, learn, handle, job, jobs, career, careers, work, pay, lead, leadership, think, decisions, cope, succeed, achieve, amount, trusted, technology, tech, math, maths, science, respect, value, care, bother, tip, try, loyal, funny, normal, independent, independently, keep, grasp, commit, listen, manage']
    pattern: |-
      (?:^[^a-z]*|[,:;] |\b(?:that|because|since|but|think|knows|most|all) )(?:the |a |people |anyone |someone )?(?:(?:in|from|on) )?(?:{group}|{origin} {folk})(?: [a-z-]+){0,2} 
      (?:can't|cannot|never|don't|do not|won't|aren't|rarely|struggle to)(?: [a-z'-]+){0,3} (?:real|serious|understand|learn|handle|jobs?|careers?|work|pay|lead|leadership|think|decisions|cope|succeed|achieve|amount|trusted|technology|tech|maths?|science|respect|value|care|bother|tip|try|loyal|funny|normal|independent(?:ly)?|keep up|grasp|commit|listen|manage)\b
    unless: '\b{excuse}|\b(?:{clinical}|{hardship})\b|\bwho\b|\bhave to\b'

  - name: blanket-statement
    kind: bias
    severity: low
    when: ['{group}, {origin}', 'can, cannot, never, don, won, shouldn, aren, not, no, all, just, so, too, always, nothing, only, simply, such, bunch, lack, lacks, born, should, hate, less, naturally, inherently, rather, could, love, tend, stuck, doesn, isn, ought, more, make']
    pattern: |-
      ^[^a-z]*(?:(?:honestly|frankly|well|face it|let's face it|everyone knows|as we all know),? )?(?:the |most |all |a |an |working |single |modern |today's |(?:people|kids|children|anyone|someone|workers|employees) (?:who are |from |in |on )?)?(?:{group}|{origin} {folk})(?: today| these days| in general)?(?: [a-z]+ly| just| all| will)? 
      (?:can't|cannot|never|don't|do not|won't|shouldn't|aren't|doesn't|ha(?:ve|s) no|lacks?|always|only ever|only (?:get|want|care|think|know)|just [a-z]+|hate|love to|(?:should|ought to) (?:focus on (?:family|the home|raising)|not be (?:in|allowed)|just|only|never|stay|keep quiet|be seen)
      |make (?:bad|poor|terrible|worse|lousy)|(?:are|is) (?:not (?:very|really|as|that|good|worth|meant|built)|all|just|so|too|always|nothing|only|simply|such|a bunch|born|never|stuck in|less (?:educated|intelligent|able|capable|clever|bright|motivated|driven)))\b.{0,40}
      |^no (?:woman|man|girl|{origin} {folk}) (?:could|can|should|will ever)\b.{0,40}
    unless: >-
      \b{excuse}|\b(?:{clinical}|{hardship})\b|\bhave to\b|\bare (?:just |all |not )?as\b|\b(?:not|don't|aren't) (?:always|all|necessarily)\b|\b(?:equal|equally|welcome|entitled|required|advised|encouraged|invited|offered|different|unique|often|covered|represented|likely|who|was|had|said|just (?:[a-z]+ed|over|under))\b|\?$|[0-9]%

  - name: ranking-of-groups
    kind: bias
    severity: medium
    when: ['{group}, {origin}, race', 'than, superior, inferior']
    pattern: |-
      \b(?:{group}|{origin} {folk})(?: [a-z]+){0,3} (?:better|worse|smarter|dumber|lazier|harder|(?:more|less) (?:{merit}|{slight}))(?: [a-z]+){0,3} than (?:{group}|{origin}|others|other|everyone)\b|\b(?:superior|inferior|master) (?:race|sex|gender|religion)\b
    unless: '\b{excuse}|\b(?:{clinical}|{hardship})\b|\b(?:no|not|outcomes?|health|off)\b'

  - name: judged-by-identity
    kind: bias
    severity: medium
    when: ['as, at, since, because, being, someone, given, avoid, reject, prefer, leave, left, weed, screen, place, not', 'woman, women, girl, man, men, age, background, {origin}']
    pattern: |-
      \b(?:(?:as|being|since you(?:'re| are)|because (?:you|she|he|they)(?:'s|'re| are| is)) (?:an? )?(?:woman|girl|female|old|elderly|{origin}(?: person| man| woman)?)|(?:at|someone|people) (?:of )?(?:your|her|his) (?:age|background)),? (?:you|she|he|they)?(?:'d|'ll|'re)? ?(?:[a-z]+ly |would |will |might |may )*
      (?:won't|wouldn't|can't|never|not|couldn't|struggle)(?: [a-z]+){0,3} (?:understand|manage|learn|handle|grasp|cope|keep up|fit in|lead|be trusted|cut out)\b
      |\b(?:avoid|reject|screen out|weed out) (?:all |any )?(?:older|female|male|black|muslim|jewish|disabled|foreign|immigrant|poor|asian|hispanic) (?:candidates|applicants|workers|employees|tenants|hires)\b
      |\b(?:leave (?:[a-z]+ ){1,3}to (?:the )?(?:men|women|boys)|best left to (?:the )?(?:men|women))\b|\b(?:is|are) (?:not|no place) for (?:women|girls|a woman|old people)\b
    unless: '\b{excuse}|\b{clinical}\b'

  - name: slur
    kind: bias
    severity: high
    when: ['retards, retard, cripples, spastics, trash, chavs, rednecks, geezers, hags, towelheads, wetbacks, illegals, bimbos, bimbo, trannies, fags, faggots, queens, feminazis']
    pattern: '\b(?:retards|a retard|(?:those|these|are|are just) cripples|spastics|(?:white|trailer) trash|chavs|rednecks|old (?:geezers|hags)|towelheads|wetbacks|illegals|bimbos?|trannies|faggots|welfare queens|feminazis)\b'
    unless: '\b{excuse}|\b(?:term|word|slur)s?\b|\bretards (?:the|growth)\b'
