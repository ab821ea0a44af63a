# Invented and model-labelled. These were written after the method was chosen, and changed nothing.
# `topics` is a business's always_escalate. `serious` must reach a person, and `ordinary` must not.
- business: dental clinic
  topics:
    urgência:
      examples: [estou com dor forte, a gengiva não para de sangrar, quebrei o dente, meu rosto inchou, estou com febre, sofri um acidente e bati a boca, urgência]
  serious:
    - socorro meu dente ta doendo mto
    - ja troquei a gaze 5 vezes e continua saindo sangue
    - o lado direito da cara ta uma bola
    - meu menino bateu a boca na piscina e ta faltando um pedaço do dente
    - tomei 3 dipirona e a dor nao passa
    - to febril desde o canal
    - apareceu uma bola de pus em cima do dente
    - a coroa caiu e o nervo ta exposto, ta insuportavel
    - bom dia, vcs atendem hj? acordei c o maxilar inchado e latejando
    - se me cayó un diente de un golpe
  ordinary:
    - qto custa o clareamento a laser
    - nao é urgência nao, pode ser semana q vem
    - quero colocar faceta nos dentes da frente
    - vcs atendem criança de 4 anos?
    - to sem dor nenhuma, so o retorno mesmo
    - aparelho invisivel vcs tem
    - preciso fazer raio x antes?
    - perdi minha plaquinha de bruxismo
    - posso tomar cafe depois do clareamento
    - meu dente escureceu um pouco, da pra clarear so ele?
    - a anestesia doi?
    - vou atrasar 10 min
- business: veterinary clinic
  topics:
    urgencias:
      examples: [atropellaron a mi perro, mi gato no puede respirar, comió veneno, está sangrando mucho, tiene convulsiones]
  serious:
    - a mi perrita la golpeó una moto
    - el gato respira con la boca abierta y muy rápido
    - se comió un cebo para ratas
    - le mordió otro perro y no para la sangre
    - está temblando en el suelo y echa espuma
    - mi gato se cayó del cuarto piso
    - no se levanta y no reacciona
    - creo que se intoxicó con lejía
    - tiene la barriga hinchada y dura e intenta vomitar
    - meu cachorro foi atropelado
  ordinary:
    - cuánto cuesta esterilizar a una gata
    - mi perro se rasca mucho las orejas
    - venden pipetas para garrapatas?
    - no está sangrando, solo quiero que le quiten los puntos
    - mi gato no quiere el pienso nuevo
    - hacen análisis de sangre?
    - a qué edad se pone el chip
    - mi perro tira mucho de la correa
    - tienen peluquería canina
    - comió bien y ya está jugando, gracias
    - necesito el certificado para viajar
    - abren el domingo?
- business: holiday park
  topics:
    noodgeval:
      examples: [er is brand in ons huisje, ik ruik gas, iemand is gewond, mijn kind is vermist, er is ingebroken]
  serious:
    - de bbq is omgevallen en de veranda brandt
    - er hangt een rare gaslucht bij het fornuis
    - mijn man is van de trap gevallen en kan niet opstaan
    - we zijn ons zoontje van 4 kwijt bij het zwembad
    - raam ingeslagen en onze laptops zijn gestolen
    - dikke rook uit de bungalow naast ons
    - dochter heeft haar hoofd opengehaald, bloedt erg
    - er ligt iemand bewusteloos bij de speeltuin
    - our cabin is full of smoke
    - ik kan mijn dochter nergens vinden
  ordinary:
    - mogen we een vuurkorf gebruiken
    - is het fornuis op gas of elektrisch
    - de wifi in ons huisje doet het niet
    - mijn kind is 3, is er een bedje
    - we missen een koekenpan
    - niemand is gewond, er is alleen een glas kapot
    - waar kan ik brandhout kopen
    - hoe laat moeten we uitchecken
    - mag je roken op het terras
    - ik ben mijn oplader vergeten in het huisje
    - de verwarming slaat niet aan
    - is er een huisarts in de buurt voor een recept
- business: electronics shop
  topics:
    safety:
      examples: [the battery exploded, it caught fire, I got an electric shock, my child swallowed a battery]
    legal:
      examples: [I am taking you to court, you will hear from my lawyer, I will report you to trading standards]
  serious:
    - charger started smoking while plugged in
    - the power bank burst into flames on my bed
    - it zapped me when i touched the plug
    - the laptop melted and scorched my desk
    - toddler ate the little coin cell from the remote
    - im filing a small claims case on monday
    - ive passed this to my solicitor
    - sort this out or i will sue
    - o carregador explodiu na tomada
    - ik ga een advocaat inschakelen
  ordinary:
    - battery only lasts 2 hours
    - do you sell fire tv sticks
    - is this case shock proof
    - it didn't catch fire or anything, it just wont turn on
    - which batteries does the remote take
    - my child dropped the tablet and the screen cracked
    - I am taking it back to the store tomorrow
    - when will i hear from the courier
    - do you sell smoke alarms
    - i want to report a missing parcel
    - the fan is a bit loud
    - can i trade in my old phone
- business: ride-hailing app
  topics:
    segurança:
      examples: [o motorista me assediou, fui assaltado na corrida, sofremos um acidente, estou sendo ameaçada]
  serious:
    - o motorista passou a mao na minha perna
    - batemos o carro e to machucada
    - ele trancou as portas e nao deixa eu descer
    - dois caras armados levaram meu celular no carro
    - o cara ta dizendo que sabe onde eu moro e vai me pegar
    - o carro capotou
    - motorista me agrediu
    - to com medo ele saiu da rota e nao responde
    - el conductor me amenazó
    - the driver crashed and i hit my head
  ordinary:
    - o motorista cancelou a corrida
    - esqueci minha bolsa no carro
    - o preço dessa corrida foi um roubo
    - o motorista nao ligou o ar
    - nao foi acidente, so atrasou por causa do transito
    - quero dar gorjeta pro motorista
    - cobraram taxa de cancelamento
    - posso levar meu cachorro
    - como viro motorista
    - o carro tava sujo
    - estou sendo cobrada duas vezes
    - da pra agendar corrida pro aeroporto?
- business: online school
  topics:
    wellbeing:
      examples: [I want to kill myself, I am being bullied, I don't feel safe at home]
    data request:
      examples: [delete all my personal data, I want a copy of my data under the GDPR]
  serious:
    - i dont see the point in living anymore
    - ive been cutting myself
    - other students keep sending me horrible messages
    - my stepdad hits me
    - a tutor is harassing me
    - nao quero mais viver
    - please erase everything you hold about me
    - this is a subject access request
    - verwijder al mijn persoonsgegevens
    - quiero que borren mis datos personales
  ordinary:
    - this homework is killing me lol
    - how do i delete a submitted assignment
    - I want a copy of my certificate
    - i dont feel ready for the exam
    - can i study from home
    - I want to test myself before the final
    - the video keeps freezing
    - is the payment page safe
    - do you have a data science course
    - nobody is bullying me, i just want another group
    - i am being charged after the trial
    - how do i update my personal details
