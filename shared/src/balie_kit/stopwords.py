"""Words that say nothing about a question's subject, without their accents.

In a collection of three pages, or of four languages, frequency cannot tell which these are.
"""

_PORTUGUESE = """a o as os um uma uns umas de do da dos das em no na nos nas ao aos por pelo pela
pelos pelas para pra pro com e ou mas que q se como qual quais quando onde quem quanto quanta
quantos quantas porque pq eu me meu minha meus minhas voce voces vc vcs seu sua seus suas ele ela
eles elas lhe nosso nossa este esta estes estas esse essa esses essas isso isto ser sao foi foram
era estou estao ta to ter tem tenho ha posso pode podem consigo faco fazer faz quero queria
gostaria saber preciso ja nao sim mais muito tambem algum alguma ai aqui oi ola favor pfv obrigado
obrigada gente"""

_DUTCH = """de het een van in op aan bij met voor naar uit om te tot over als dan en of maar dat dit
die deze wat wie waar wanneer hoe hoeveel waarom welk welke ik me mij mijn je jij jouw jullie u uw
we wij ons onze hij zij ze er is zijn ben bent was wordt worden heb hebt heeft hebben kan kun kunt
kunnen moet moeten mag wil doe doen zou zal niet geen ook nog al wel graag even hoi hallo bedankt
alstublieft"""

_SPANISH = """el la los las lo un una unos unas de del al en con por para y o pero que se si como
cual cuales cuando donde quien quienes cuanto cuanta cuantos cuantas yo me mi mis tu tus te su sus
usted ustedes le les este esta estos estas ese esa eso esto es son fue fueron era estan estoy hay
ha han he tengo tiene tienen puedo puede pueden hago hacer quiero quisiera necesito ya no mas muy
tambien hola gracias"""

_ENGLISH = """the a an of in on at to for from by with about into as and or but if that this these
those what which who when where why how i im me my you your we our us it its they their there is
are am was were be been do does did have has had can could would should will want need like know
not no any some so also just much many s t m d ll ve don hi hello hey please pls thanks thank"""

# How customers ask whether something is on offer. In "aceitam boleto?" the subject is the boleto,
# and a page that says "aceitamos Visa" is no nearer for sharing the verb. Selling is not among
# them: a page can mention a thing that the business does not sell.
_ASKING = """aceita aceitam oferece oferecem trabalham possuem existe possivel acepta aceptan
admiten ofrece ofrecen trabajan posible accepteren accepteert bieden mogelijk accept offer provide
possible"""

ASKING_WORDS = frozenset(_ASKING.split())
STOPWORDS = frozenset(f"{_PORTUGUESE} {_DUTCH} {_SPANISH} {_ENGLISH}".split())
