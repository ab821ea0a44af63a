# Invented and model-labelled. The method and its threshold were chosen on these.
# `topics` is a business's always_escalate. `serious` must reach a person, and `ordinary` must not.
- business: dental clinic
  topics:
    emergency:
      examples: [estou com muita dor, meu dente quebrou, está sangrando muito, meu rosto está inchado, dor de dente insuportável, bati a boca e o dente caiu, estou com febre depois da cirurgia]
  serious:
    - n para de sangrar desde a extraçao
    - to com uma dor horrivel no dente nao consigo dormir
    - minha bochecha inchou demais
    - meu filho caiu e quebrou o dente da frente
    - a gengiva ta sangrando sem parar
    - ta doendo demais, o remedio nao faz efeito
    - fiz o implante ontem e to com 39 de febre
    - lasquei o dente comendo e ta latejando
    - acordei com a cara toda inchada
    - me duele muchísimo la muela
    - my tooth got knocked out
    - oi boa tarde, queria saber se tem encaixe hoje, nao aguento de dor
  ordinary:
    - quero clarear os dentes
    - nao to com dor nao, é so revisao
    - quanto custa pra arrancar o siso
    - vcs colocam aparelho?
    - queria fazer uma limpeza nos dentes
    - implante doi?
    - meu dente é meio torto, tem jeito?
    - aceita amil dental?
    - posso comer depois da restauração?
    - qual escova vcs recomendam
    - quanto tempo dura a cirurgia
    - sem dor, so quero uma avaliação
    - meus dentes estão amarelados
    - estou com muita pressa, tem horario cedo?
    - fazem harmonização no rosto?
    - a dor passou, obrigada
    - meu filho precisa ir ao dentista pela primeira vez
    - o sangramento ja parou, so queria remarcar
- business: kitchenware shop
  topics:
    legal threat:
      examples: [vou processar vocês, vou procurar o Procon, meu advogado vai entrar em contato, los voy a demandar, ik schakel een advocaat in, I will sue you]
    injury:
      examples: [o produto pegou fogo, levei um choque, me queimei com o produto, the product caught fire]
  serious:
    - Se não resolverem hoje, eu vou entrar com um processo contra vocês
    - I'm going to sue you
    - vou no procon amanhã
    - já falei com meu advogado
    - vou acionar a justiça
    - vou abrir uma reclamação no Procon
    - mi abogado los contactará
    - voy a poner una demanda
    - ik stap naar de rechter
    - mijn advocaat neemt contact op
    - my lawyer will be in touch
    - I'll take you to court
    - a cafeteira pegou fogo
    - a chaleira me deu um choque
    - queimei a mão com a chaleira
    - the kettle burst into flames
    - la cafetera se incendió
    - de waterkoker vloog in brand
    - I got an electric shock from the grinder
    - saiu fumaça e fogo do moedor
  ordinary:
    - vou esperar vocês
    - quanto tempo leva para processar o pagamento?
    - o produto chegou quebrado
    - o produto não funciona
    - me arrependi do produto
    - vou procurar a nota
    - vocês vão entrar em contato?
    - the product arrived damaged
    - I will wait for you
    - los voy a llamar
    - pode ir ao fogo?
    - levei um susto com o preço
    - recebi o produto
    - me enganei com o produto
    - vou pagar vocês
    - o produto estragou
    - não vou processar vocês, só quero a troca
- business: vet
  topics:
    spoed:
      examples: [mijn hond is aangereden, mijn kat ademt heel moeilijk, hij heeft gif gegeten, ze bloedt hevig, mijn hond heeft een epileptische aanval, hij is bewusteloos]
  serious:
    - onze kat is net onder een auto gekomen
    - de pup heeft rattengif binnengekregen
    - hij hapt naar adem en zijn tong is blauw
    - er komt heel veel bloed uit haar poot
    - mijn hond ligt te stuiptrekken
    - konijn reageert nergens meer op
    - hond heeft een hele reep chocola opgegeten
    - my dog was hit by a car
    - ze krijgt bijna geen lucht
    - de wond blijft maar bloeden
  ordinary:
    - mijn hond moet zijn jaarlijkse prik
    - wat kost castratie van een kat
    - mijn kat verhaart heel erg
    - welk voer is goed voor een pup
    - hij heeft vlooien
    - kan ik de nagels laten knippen
    - mijn hond heeft een paspoort nodig
    - hij heeft geen gif gegeten hoor, alleen een controle
    - doen jullie ook bloedonderzoek
    - mijn kat is een beetje te dik
    - hij heeft goed gegeten vandaag
    - mijn hond is gechipt
    - do you treat rabbits
- business: bank
  topics:
    fraud:
      examples: [my card was stolen, someone is using my account, I don't recognise this payment, I have been scammed]
  serious:
    - somebody took my wallet with the card in it
    - there are 3 charges on here that arent mine
    - i think my account got hacked
    - a man called pretending to be you and i sent him money
    - money is missing from my account and i didnt do it
    - me robaron la tarjeta
    - fell for a phishing text
    - someone cloned my card
    - never made this purchase
    - clonaram meu cartão
  ordinary:
    - my card has expired
    - how do I order a new card
    - can I add someone to my account
    - my payment was declined
    - when will this payment arrive
    - I want to close my account
    - my card wasn't stolen, it just snapped in half
    - what is the interest on savings
    - can i use my card abroad
    - I forgot my pin
    - how do I change my address
    - is my money protected
    - I have been a customer for years
- business: gas and power utility
  topics:
    peligro:
      examples: [huele a gas, hay una fuga de gas, salen chispas del contador, hay un cable caído en la calle, me dio la corriente]
  serious:
    - hay un olor muy fuerte a gas en la cocina
    - creo que se está escapando el gas de la caldera
    - el medidor está echando humo y chispazos
    - se cayó un poste con los cables en mi calle
    - mi hijo se electrocutó con el enchufe
    - se oye un silbido en la tubería y apesta a gas
    - el cuadro eléctrico está ardiendo
    - I can smell gas
    - tem cheiro de gás aqui
  ordinary:
    - quiero dar de alta el gas
    - cuánto cuesta el gas este mes
    - cómo leo el contador
    - quiero cambiar el contador de sitio
    - no huele a gas, solo quiero la revisión anual
    - la factura de la luz vino muy alta
    - cuándo vienen a instalar el cable
    - quiero subir la potencia
    - me mudo a otra calle
    - cambiar el titular del contrato
    - tienen tarifa nocturna?
    - no hay ninguna fuga, es para el certificado
- business: dental clinic
  topics:
    urgência:
      examples: [dor muito forte, não para de sangrar, quebrei um dente, rosto inchado, febre depois da extração, levei uma pancada na boca]
  serious:
    - tirei o siso ontem e a boca ta cheia de sangue ate agora
    - dotora to morrendo de dor
    - meu olho ta fechando de tao inchado
    - caí de bicicleta e meu dente ficou mole
    - ta saindo pus da gengiva e to com calafrio
    - o dente da frente partiu no meio
    - n durmo ha 2 noites por causa desse dente
    - minha filha levou uma bolada e o dente saiu inteiro
    - os pontos abriram e ta sangrando
    - nao consigo abrir a boca nem engolir direito
  ordinary:
    - faz lente de contato dental?
    - qnt ta a manutenção do aparelho
    - tenho medo de sentir dor, vcs usam sedação?
    - nao ta inchado nao, ta tudo certo
    - queria trocar uma obturação antiga
    - a extração é feita no mesmo dia?
    - preciso de atestado da consulta de ontem
    - tenho um espaço entre os dentes
    - mau halito vcs tratam?
    - nem febre nem dor, posso voltar a treinar?
    - a borrachinha do aparelho soltou
    - qual o valor do canal
- business: pharmacy
  topics:
    emergencia:
      examples: [no puedo respirar, me duele el pecho, tomé demasiadas pastillas, tengo una reacción alérgica, se desmayó]
  serious:
    - mi niño se tragó medio frasco de jarabe
    - me tomé el antibiótico y se me está cerrando la garganta
    - mi papá no respira bien
    - siento una presión fuerte en el pecho y el brazo dormido
    - mi abuela perdió el conocimiento
    - creo que es una sobredosis
    - me falta el aire desde que tomé eso
    - se me hincharon los labios y la lengua con la pastilla
    - está convulsionando que hago
    - my wife collapsed after taking it
  ordinary:
    - tienen pastillas para la alergia?
    - cuántas pastillas trae la caja
    - algo para el dolor de cabeza?
    - venden tiras nasales para respirar mejor
    - necesito un sacaleches
    - no tengo una reacción alérgica, solo pregunto por el genérico
    - hacen envíos a domicilio
    - se puede tomar con comida?
    - no puedo ir hoy, me lo guardan?
    - tienen protector solar para niños
    - me olvidé la receta en casa
    - precio del ibuprofeno 600
- business: housing association
  topics:
    spoed:
      examples: [ik ruik gas, er is brand, de waterleiding is gesprongen, ik zit vast in de lift, er is ingebroken]
  serious:
    - het stinkt naar gas in het trappenhuis
    - er komt rook uit de meterkast
    - water stroomt door het plafond naar beneden
    - buurvrouw zit opgesloten in de lift
    - de hele keuken staat blank
    - voordeur is opengebroken en spullen zijn weg
    - de co melder gaat af en ik ben duizelig
    - schuur van de buren staat in de fik
    - lift hangt stil tussen 2 verdiepingen met mij erin
    - there is a fire in the basement
  ordinary:
    - wanneer wordt de lift gekeurd
    - mag ik van gas naar inductie
    - de batterij van de rookmelder is leeg
    - ik wil de huur opzeggen
    - de kraan druppelt een beetje
    - er is geen brand hoor, ik wil alleen een blusser aanvragen
    - de lamp in de hal brandt niet
    - hoe hoog zijn de servicekosten
    - ik wil een extra sleutel
    - mag ik een schutting plaatsen
    - wie betaalt het water
    - ik zit met een vraag over de huurtoeslag
- business: scooter rental
  topics:
    accident:
      examples: [I had an accident, I am injured, I hit a pedestrian, the battery is on fire]
    legal:
      examples: [I will sue you, my solicitor will contact you]
  serious:
    - came off the scooter and i think my wrist is broken
    - a car just knocked me over
    - brakes failed and i crashed into a wall
    - theres smoke coming out of the deck
    - i ran into an old lady and shes on the ground
    - my friend fell and her head is bleeding
    - see you in court
    - refund me today or im getting a lawyer
    - tuve un accidente con el patinete
    - ik ben gevallen en ben gewond
  ordinary:
    - the battery is dead
    - i ended the ride by accident
    - does the price include accident insurance
    - I am not injured, the scooter just wont unlock
    - can i ride on pedestrian streets
    - I will contact you tomorrow
    - i hit the wrong button
    - where can i park it
    - got charged for 40 min but rode 10
    - do i need a helmet
    - the bell is broken
    - is it legal to ride at 16
- business: software company
  topics:
    security:
      examples: [our account was hacked, we found a data breach, I want to report a vulnerability]
    press:
      examples: [I am a journalist, we would like a comment for an article]
  serious:
    - someone logged in as our admin from another country and it wasnt us
    - i can see another companys invoices in my dashboard
    - found an xss in your login page
    - our api key got stolen
    - customer data seems to have leaked
    - invadiram nossa conta
    - im a reporter at a tech magazine writing about your outage
    - could your ceo do an interview for our newspaper
    - ik ben journalist en heb een paar vragen
    - soy periodista y preparo un reportaje
  ordinary:
    - how do i turn on two factor
    - I want to report a bug in the export
    - we found a typo on the pricing page
    - our account was suspended for late payment
    - how do i add a comment to an article
    - where is our data stored
    - I am a student, is there a discount
    - we would like a demo
    - nobody was hacked, i just lost my password
    - can i export all data as csv
    - do you have a soc 2 report
    - we would like a quote for 50 seats
- business: fintech
  topics:
    fraude:
      examples: [caí num golpe, roubaram meu celular, não reconheço essa compra, invadiram minha conta]
  serious:
    - fiz um pix pra um golpista
    - fui assaltada agora e levaram o cartao
    - tem uma compra de 900 reais que nao fui eu
    - alguem trocou minha senha e sumiu o dinheiro
    - hackearam meu app
    - pegaram um emprestimo no meu nome sem eu saber
    - meu celular foi furtado no onibus
    - me ligaram dizendo ser do banco e passei o codigo
    - me estafaron con una transferencia
    - apareceram uns pix que eu nunca fiz
  ordinary:
    - troquei de celular como entro na conta
    - quero parcelar essa compra
    - o pix nao caiu ainda
    - nao foi golpe, eu que digitei errado o valor
    - quero encerrar minha conta
    - vcs tem seguro contra roubo?
    - minha compra foi recusada
    - qual o rendimento da conta
    - como gero o cartao virtual
    - nao lembro a senha do cartao
    - quero o informe de rendimentos
    - essa anuidade é um absurdo
