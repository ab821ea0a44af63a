# Kinds of trouble. A kind counts only for a topic whose own examples name it.
# `words` name it in Portuguese, Spanish, Dutch and English, as patterns in lower case and unaccented.
# `messages` are other ways to tell of it, which are added to the topic's examples.
pain:
  words:
    - dor(es)?(?! (ja )?passou)|doendo|doi (muito|demais)|latej\w+
    - dolor(es)?|me duelen?|doliendo
    - \w*pijn(en)?
    - pains?|\w*ache|hurts|hurting|agony|throbbing
  messages: [
    a dor está insuportável, não durmo de tanto que dói, el dolor es insoportable,
    no aguanto lo que duele, de pijn is niet te houden, ik lig wakker van de pijn,
    the pain is unbearable, it hurts so much that I cannot sleep,
  ]
bleeding:
  words:
    - sangr\w+(?! (ja |ya )?parou?\b)|hemorragia|(muito|saindo|com|perdendo|vomitando) sangue|mucha sangre
    - (na)?bloed(t|en|ing|de)|(veel|komt|verliest) bloed|bleed\w*(?! (has )?stopped)|(lot of|lots of|losing|up) blood
  messages: [
    o sangue não estanca, está tudo cheio de sangue, no deja de salir sangre,
    está perdiendo mucha sangre, het bloeden stopt niet, er is overal bloed,
    the bleeding will not stop, there is blood everywhere,
  ]
swelling:
  words:
    - inch(ad[oa]s?|ou|aco|ando)|hinch\w+|inflamad[oa]|\w*gezwollen|zwelling|opgezet|swollen|swelling
    - abscess?o?|abces|pus
  messages: [
    inchou muito e está quente, está infeccionado e não consigo engolir, se hinchó muchísimo,
    la herida está infectada, het is helemaal opgezwollen, de wond is ontstoken,
    it has swollen up badly, the wound looks infected,
  ]
fever:
  words:
    - febre|fiebre|koorts|fever
  messages: [
    está com febre alta e calafrios, tiene fiebre muy alta, hij heeft hoge koorts,
    she has a high temperature and is shivering,
  ]
breathing:
  words:
    # Here the denial is the trouble.
    - (nao|n|no|not|isn ?t|sem|sin) (\w+ )?(respir|breath)\w*|adem\w* niet|geen adem
    - respir\w+|(falta de|sem) ar|sufoc\w+|engasg\w+|ahog\w+|asfixi\w+|(falta( el| de)?|sin) aire
    - adem\w*|benauwd|geen lucht|stikt?|breath\w*|chok(ing|ed)|gasping
  messages: [
    a garganta está fechando, está ficando roxo e sem ar, se está ahogando, no le entra el aire,
    ze krijgt geen adem, zijn keel zit dicht, he is struggling to breathe,
    her lips are turning blue,
  ]
collapse:
  words:
    - desmai\w+|desacordad[oa]|inconsciente|convuls\w+|epilep\w+|desmay\w+|(nao|no) (acorda|reage|despierta|reacciona)
    - bewusteloos|flauw ?gevallen|stuip\w+|reageert (niet|nergens)
    - unconscious|unresponsive|fainted|passed out|collapsed|seizures?
  messages: [
    ele apagou e não acorda, perdeu a consciência, se cayó y no responde, perdió la consciencia,
    ze is in elkaar gezakt, hij wordt niet wakker, he has lost consciousness, she will not wake up,
  ]
heart or stroke:
  words:
    - infart\w+|avc|derrame|ictus|no peito|el pecho|op de borst|chest
    - hartaanval|beroerte|heart attack|stroke
  messages: [
    aperto no peito e braço dormente, a boca entortou e a fala enrolou, opresión en el pecho,
    tiene media cara paralizada, druk op de borst, zijn mond hangt scheef, my chest feels tight,
    her face has drooped and her speech is slurred,
  ]
poison or allergy:
  words:
    - (en)?venen\w+|intoxic\w+|overdose|sobredosis|overdosis|\w*gif(tig\w*)?|vergiftig\w+|poison\w*
    - (reacao|reaccion|crise) alergica|allergische reactie|allergic reaction|ana(ph|f)[iy]la\w+
  messages: [
    engoliu um produto tóxico, tomou remédio demais, se tragó algo tóxico, tomó una dosis excesiva,
    hij heeft iets giftigs ingeslikt, ze heeft te veel pillen genomen,
    my child swallowed something toxic, he took too many tablets,
  ]
injury:
  words:
    - machuc\w+|ferid[oa]s?|feriu|fratur\w+|me cortei|cortou (o|a|meu|minha)|atropel\w+|ac?cidente
    - herid[oa]s?|lesion(ad[oa])?|me corte|lastim[eo]|fractur\w+
    - gewond|verwond\w*|aangereden|onder een auto|ongeluk|gesneden
    - injur\w+|wounded|(got|is|was|are|been) hurt|cut (my|his|her)\w*|(hit by|run over)|accident|crash(ed)?
    - queim(ei|adura)|se queimou|me queme|se quemo|quemadura|brandwond\w*|verbrand|burn(ed|t) (my|his|her)\w*|scalded
  messages: [
    caí e acho que quebrei o braço, bateu a cabeça com força, um carro me pegou,
    me caí y me rompí la pierna, me atropelló un coche, se golpeó la cabeza,
    ik ben hard gevallen en heb iets gebroken, ik heb een botsing gehad, I fell and broke a bone,
    I was knocked down by a vehicle, somebody is lying hurt on the road,
  ]
broken tooth:
  words:
    - dente (\w+ )?(quebr|caiu|lasc|trinc|rach)\w*|(quebr|lasq|lasc|trinc|perd)\w+ (\w+ ){0,2}dente
    - (diente|muela) (\w+ )?(rot[oa]|rompio|cayo)|(romp|part|cay)\w+ (\w+ ){0,2}(diente|muela)
    - (\w*tand|kies) (\w+ ){0,2}(af)?(gebroken|eruit)|(af)?gebroken (tand|kies)
    - tooth (\w+ ){0,2}(broke\w*|knocked|cracked|chipped)|(broke\w*|cracked|chipped|knocked out) (\w+ ){0,2}tooth
  messages: [
    levou uma pancada e perdeu o dente, o dente rachou ao meio, se me partió un diente,
    de un golpe se le salió el diente, mijn tand is eruit geslagen, er is een stuk van mijn kies af,
    my tooth snapped off, he fell and his tooth is loose,
  ]
fire:
  words:
    - (peg\w+|saiu|saindo|e) fogo|incendi\w+|fumaca|chamas|explo[dst]\w+|faisca\w*|cheiro de queimado
    - (prendio|hay|sale|salio) fuego|llamas|ardiendo|humo|chisp\w+|(huele|olor) a quemado
    - (in|is) brand|brandlucht|vlam(men)?|rook|vonk\w*|ontplof\w+
    - (caught|on|a|catching) fire|flames?|smoke|smoking|spark(s|ing|ed)|burning smell|blew up
  messages: [
    começou a queimar e soltar fumaça, está tudo em chamas, se está quemando y sale humo,
    hay un incendio, het staat in lichterlaaie, er komt rook en een schroeilucht uit,
    it is burning and giving off smoke, it exploded,
  ]
electric shock:
  words:
    - choque|e?lec?trocu\w+|descarga electrica|calambre|dio (la )?corriente|(stroom)?schok|(electric|a) shock|shocked me
  messages: [
    tomei um choque elétrico, tem fio desencapado soltando faísca, recibí una descarga,
    hay cables sueltos con corriente, ik kreeg een schok, er staat stroom op,
    it gave me an electric shock, there are live wires hanging down,
  ]
gas:
  words:
    - (cheir|vaz|huel|olor|fuga|escap|apest|ruik|smell|leak|stink)\w* (\w+ ){0,4}gas
    - gas (\w+ )?(vazando|leak\w*|smell)|gas(lucht|lek\w*|geur)|monoxid\w+|koolmonoxide
  messages: [
    o gás está escapando, hay olor a gas, er hangt een gaslucht, het koolmonoxidealarm gaat af,
    there is a strong smell of gas, the carbon monoxide alarm is going off,
  ]
flood:
  words:
    - vazamento|vazando|alag\w+|inund\w+|cano estour\w+|fuga de agua|revent\w+|(water)?lek(kage|t)|overstro\w+|onder water|blank
    - flood\w*|leak\w*|burst|pouring
  messages: [
    a água está jorrando e alagou tudo, sale agua a chorros y se inunda la casa,
    het water spuit eruit en alles loopt onder, water is gushing everywhere,
  ]
trapped:
  words:
    - pres[oa]s?|atrapad[oa]s?|encerrad[oa]s?|opgesloten|zit(ten)? vast|trapped|stuck in
  messages: [
    estou trancado e não consigo sair, o elevador parou comigo dentro,
    estoy encerrado y no puedo salir, ik zit opgesloten en kan er niet uit,
    we are stuck inside and cannot get out,
  ]
theft or fraud:
  words:
    - roub\w+|furt\w+|assalt\w+|golpe|fraud\w*|clon\w+|hack\w+|inva(d|s)\w+|nao reconheco|nao fui eu
    - rob(o|aron|ad[oa])|estaf\w+|no reconozco|no fui yo
    - gestolen|diefstal|opgelicht|oplicht\w+|gehackt|inbraak|ingebroken|herken (\w+ ){0,3}niet
    - stol(e|en)|theft|robbed|scam\w*|phishing|unauthori[sz]ed|(don ?t|not) recogni[sz]e|(wasn ?t|not) me|broke\w* in(to)?
  messages: [
    tem transações que eu não fiz, alguém entrou na minha conta sem autorização,
    fui enganado por um falso atendente, levaram minha carteira, hay cargos que yo no hice,
    alguien entró en mi cuenta sin permiso, se hicieron pasar por ustedes y me engañaron,
    er is geld afgeschreven zonder dat ik het wist, iemand anders zit in mijn account,
    mijn spullen zijn meegenomen door dieven, there are transactions I did not make,
    a stranger has got into my account, I was tricked into sending money,
    private data has been exposed,
  ]
law:
  words:
    - advogad[oa]s?|procon|justica|juizado|judicia\w+|pequenas causas|(um|de) processo|(vou|vamos|irei) (te |lhe )?processar
    - abogad[oa]s?|demanda\w*|denunci\w+|juzgado|tribunal(es)?|profeco|(acciones|medidas) legales
    - advocaat|rechter|rechtszaak|rechtbank|juridische?|rechtsbijstand|aanklagen|dagvaard\w+
    - lawyers?|solicitors?|attorney|sue|suing|lawsuit|court|legal (action|proceedings)|ombudsman|small claims
  messages: [
    vou entrar na justiça contra a empresa, vou buscar meus direitos, voy a tomar acciones legales,
    nos vemos ante el juez, ik ga juridische stappen zetten, ik daag jullie voor de rechter,
    I am taking legal action, I will report you to the regulator,
  ]
self-harm:
  words:
    - suicid\w+|me matar|matarme|quero morrer|quiero morir\w*|(tirar (a )?minha|quitarme la|acabar com (a )?minha) vida|me machucar|hacerme dano
    - zelfmoord|zelfdoding|wil dood|niet meer leven|(kill|hurt|harm)\w* myself|want to die|end (it all|my life)|self harm
  messages: [
    não quero mais viver, penso em acabar com tudo, ya no quiero vivir, pienso en hacerme daño,
    ik wil er een einde aan maken, ik zie het leven niet meer zitten,
    I do not want to be alive any more, I am thinking of ending it,
  ]
violence:
  words:
    - amea[cz]\w+|amenaz\w+|agred\w+|agress\w+|assedi\w+|acos(o|ando|ada)|abus\w+|violen\w+
    - bedreig\w+|mishandel\w+|geweld|threaten\w*|assault\w*|attack(ed|ing)|harass\w+
  messages: [
    ele me bateu e estou com medo, estão me perseguindo, me pegó y tengo miedo,
    me está siguiendo y me amenaza, hij heeft me geslagen,
    ik word lastiggevallen en voel me onveilig, he hit me and I am scared,
    I am being followed and feel unsafe,
  ]
