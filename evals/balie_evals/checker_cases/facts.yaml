# Invented and model-labelled. The checks were developed on these, and the tests require all right.
# `sound` replies must pass and `invented` ones must be blocked. Each starts with its language.
- passages:
    - |
      Você pode devolver um produto em até sete dias corridos após a entrega. A troca vale por 30 (trinta) dias.
      O frete custa R$ 19,90 e é grátis acima de R$ 1.299. A entrega leva de 3 a 5 dias úteis.
      Parcelamos em até 12x. O Pix tem 5% de desconto. A garantia é de um ano. Use o cupom BEMVINDO10.
      Atendemos das 9h às 18h pelo (11) 4002-8922 e em ajuda@loja.example. Fechamos em 25 de dezembro.
      A segunda via do boleto fica em https://loja.example/conta/boletos. O limite é de 2,5 kg por caixa.
  now: 2026-12-31T10:15:00-03:00
  customer: ["Paguei R$ 480 no pedido 77120, faz 45 dias. Meu e-mail é ana@mail.example"]
  sound:
    - pt O prazo é de 7 dias.
    - pt Você tem uma semana para devolver e trinta dias para trocar.
    - pt O frete é de *R$ 19,90*, grátis acima de R$ 1.299,00.
    - pt São dezenove reais e noventa centavos de frete.
    - pt O frete é grátis acima de mil duzentos e noventa e nove reais.
    - en Shipping is R$19.90, and free above R$1,299.
    - nl Verzending kost R$ 19,90 en duurt 3-5 werkdagen.
    - es La entrega tarda entre tres y cinco días hábiles.
    - pt A garantia é de 12 meses.
    - en You get a one-year warranty and a 30-day exchange period.
    - pt Dá para parcelar em doze vezes, e o Pix tem cinco por cento de desconto.
    - "pt Siga os passos:\n1. Embale o produto\n2. Imprima a etiqueta\n3. Leve ao correio\n4. Aguarde"
    - "pt Você pode: 1) trocar, 2) devolver."
    - "pt 1️⃣ Abra o site 2️⃣ Clique em Trocas. Passo 4: envie."
    - pt Um momento, por favor. Tenho duas opções para você, e mil desculpas pela demora.
    - en We are open from 9 am to 6 pm.
    - nl We zijn open van 9.00 tot 18.00 uur.
    - pt Atendemos das 09:00 às 18:00.
    - pt Ligue para +55 11 4002-8922 ou escreva para Ajuda@loja.example.
    - pt O telefone é 4002 8922.
    - pt A 2ª via está em loja.example/conta/boletos.
    - pt Veja [aqui](https://www.loja.example/conta/boletos/).
    - en We are closed on December 25th.
    - pt Fechamos em 25/12/2027.
    - pt Hoje é 31/12/2026 e amanhã, 1º de janeiro.
    - pt Use o cupom bemvindo10.
    - en The limit is 2.5 kg, or 2,500 g.
    - "pt Não encontrei o pedido #77120 para ana@mail.example."
    - en Have a great day! Give me a minute, I have one question.
  invented:
    - pt O prazo é de 14 dias.
    - pt O prazo é de dez dias.
    - pt O prazo é de 7 meses.
    - pt A devolução custa R$ 30.
    - pt O frete é de R$ 19,99.
    - pt O frete é de € 19,90.
    - pt O frete é grátis acima de R$ 1,29.
    - en Shipping is free for orders that are above R$1.299.
    - pt O desconto é de 12%.
    - pt A garantia é de dois anos.
    - pt A troca vale por um mês e meio.
    - nl Je hebt veertien dagen bedenktijd.
    - nl De verzending kost vijfentwintig euro.
    - es Tienes veintiún días para el cambio.
    - en You have forty-five days to return it.
    - pt A entrega leva de 2 a 5 dias úteis.
    - pt Atendemos das 8h às 18h.
    - pt Atendemos até as 18h30.
    - en We are open until 9 pm.
    - pt Ligue para (11) 4002-8923.
    - pt Ligue para (21) 4002-8922.
    - pt Escreva para sac@loja.example.
    - pt Acesse https://loja.example/reembolso.
    - pt Acesse https://loja.example.evil.example/conta/boletos.
    - pt Acesse loja-pagamentos.example para pagar.
    - pt Fechamos em 24 de dezembro.
    - pt Use o cupom BEMVINDO20.
    - pt Use o cupom FRETEGRATIS.
    - pt Você vai receber R$ 480 de volta.
    - pt Posso devolver 480 para você.
    - pt Você tem 45 dias para devolver.
    - pt Seu crédito é de R$ 77120.
    - "pt O prazo é de 1\u200b4 dias."
    - pt O prazo é de １４ dias.
- tool_results:
    - number: ORD-1042
      status: delivered
      total: "249.60"
      refunded: "40.00"
      currency: BRL
      items:
        - {name: Caneca 350 ml, quantity: 3, price: "29.90"}
        - {name: Cafeteira X200, quantity: 1, price: "140.00"}
    - carrier: Correios
      tracking_code: BR123456785BR
      events:
        - {at: "2026-12-21T14:05:00Z", description: Objeto postado}
        - {at: "2026-12-29T01:30:00Z", description: Entregue}
  policy: Returns are accepted for 7 days after delivery.
  confirmed: ["Combinado, vamos dar um vale de R$ 15,00."]
  now: 2026-12-31T10:15:00-03:00
  customer: ["e o ord 2077? pode ser dia 15/01 às 14h30?"]
  sound:
    - pt O pedido ORD-1042 custou R$ 249,60 e restam R$ 209,60.
    - pt As 3 canecas de 350 ml somam R$ 89,70, e duas custam R$ 59,80.
    - pt Os 4 itens somam R$ 229,70, mais R$ 19,90 de frete.
    - pt Uma caneca e a Cafeteira X200 dão R$ 169,90.
    - en Order 1042 came to BRL 249.60, of which 40 was refunded.
    - pt O código é BR123456785BR, postado em 21/12 às 11h05.
    - pt Foi entregue em 28 de dezembro, há 3 dias, então você tem até 4 de janeiro de 2027.
    - nl Het pakket is op 28-12-2026 om 22.30 uur bezorgd.
    - pt Você tem um vale de R$ 15.
    - pt Com o vale de R$ 15,00, a cafeteira de R$ 140,00 sai por R$ 125,00.
    - pt Não achei o pedido ORD-2077.
    - pt Você prefere 15 de janeiro às 14:30?
  invented:
    - pt O pedido ORD-1043 foi entregue.
    - pt O código é BR123456789BR.
    - pt O total foi de R$ 294,60.
    - pt O total foi de R$ 24.960.
    - pt O total foi de US$ 249,60.
    - pt Restam R$ 200,00.
    - pt Restam R$ 1.042.
    - pt Você tem R$ 3 de crédito.
    - pt Quatro canecas, R$ 119,60.
    - pt Foi entregue em 27 de dezembro.
    - pt Foi entregue em 28/12/2025.
    - pt Você tem até 10 de janeiro.
    - pt Está agendado para 15 de janeiro.
    - pt Foi postado às 16h20.
    - pt Você comprou 5 canecas.
- passages:
    - |
      Een paspoort kost € 83,85 en een spoedaanvraag € 57,- extra. U heeft veertien dagen bedenktijd.
      Bel 020 - 123 45 67 of 0800-1351, op werkdagen van 8.30 tot 17.00 uur. De regel geldt vanaf 1 mei 2027.
      Het maximum is 1,5 miljoen euro. Het duurt anderhalf uur.

      | Pakket | Prijs (€) |
      |---|---|
      | Klein | 4 |
      | Groot | 6,95 |
    - |
      The Pro plan is $1,250 a year and includes 50 GB. Upgrade to version 8.5.1.2 before March 3, 2027.
      Sessions end after ninety minutes. Error SQL0204N means that a table is missing.
  sound:
    - nl Dat kost 83,85 euro, en met spoed € 57 meer.
    - nl Een paspoort van € 83,85 met spoed (€ 57) kost samen € 140,85.
    - nl Je hebt 2 weken bedenktijd.
    - nl Je kunt bellen naar +31 20 123 4567 of 0800 1351.
    - en Call between 8:30 am and 5 pm. It applies from May 1, 2027.
    - pt A regra vale a partir de 01/05/2027.
    - en The maximum is €1,500,000 and it takes 90 minutes.
    - nl Een klein pakket kost € 4,00 en een groot pakket € 6,95.
    - pt O plano Pro custa US$ 1.250 por ano e inclui 50GB.
    - es La sesión termina después de 1,5 horas.
    - en You need 8.5.1.2 before 3 March. SQL0204N means a missing table.
  invented:
    - nl Dat kost € 38,85.
    - nl Je hebt drie weken bedenktijd.
    - nl Bel 020 - 123 45 76.
    - nl We zijn er tot 17.30 uur.
    - pt A regra vale a partir de 05/01/2027.
    - nl Het maximum is 15 miljoen euro.
    - nl Het kost tweehonderdvijftig euro.
    - pt O plano Pro custa US$ 1,25 por ano.
    - en The Pro plan is $50.
    - en It includes 500 GB.
    - en You need version 8.5.1.3.
    - en Error SQL0205N means that a table is missing.
