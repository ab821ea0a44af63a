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
- passages:
    - |
      ## Envíos
      El envío estándar cuesta 4,95 € y tarda 48-72 h. Es gratuito a partir de 50€. A Canarias: 12 euros, de 7 a 10 días laborables.
      Horario: lunes a viernes, 9:30-14:00 y 16:00-19:30. Teléfono: 912 345 678. WhatsApp: https://wa.me/34600111222
      Dispones de 14 días naturales para desistir y de 3 años de garantía. Rebajas del 7 al 31 de enero, hasta un 40 % menos.
      Calle Mayor 27, 3.º B, 28013 Madrid. La mesa mide 120x60x75 cm y soporta 80 kg.
    - |
      Consultas custam R$250 (retorno grátis em até 15 dias). Chegue 10 min antes. Seg-sex 8h-17h30, sáb 8h-12h.
      Cancelamentos com menos de 24h têm multa de 50%. CNPJ 12.345.678/0001-95. SAC 0800 721 4000, 24 horas por dia, 7 dias por semana.
      A cafeteira (127 V ou 220 V) tem 1.200 W e 1,5 L. Boleto: até 3 (três) dias úteis. Parcela mínima: R$ 30,00, em até 6 parcelas sem juros.
      Av. Paulista, 1578 - CEP 01310-200. Atualizado em 05.11.2026.
  now: 2026-12-31T10:15:00-03:00
  customer: ["meu cpf é 12345678909 e o cel 11987654321", "quero 2 cafeteiras, tamanho 42"]
  sound:
    - es El envío cuesta €4,95 y llega en 2-3 días.
    - es El envío es gratis desde 50,00 EUR.
    - es Abrimos de 9:30 a 14 h y de 4 a 7:30 de la tarde.
    - es Llámanos al 912345678 o al +34 600 111 222.
    - es Llámanos al 91 234 56 78.
    - es Tienes dos semanas para desistir y 36 meses de garantía.
    - es Las rebajas empiezan el 7 de enero y terminan el 31/01.
    - es La mesa mide 120 × 60 × 75 cm.
    - es La mesa tiene 1,20 m de largo y 75 cm de alto.
    - en We're at Calle Mayor 27, 3rd floor, 28013 Madrid.
    - en Shipping to the Canaries is €12 and takes 7–10 working days.
    - en The sale runs January 7-31 with up to 40% off.
    - pt A consulta custa 250 reais, com retorno em até quinze dias.
    - pt Chegue dez minutos antes. No sábado vamos das 8 às 12 horas.
    - pt Atendemos até 17:30, e aos sábados até o meio-dia.
    - pt Com menos de 24 horas, a multa é de 50% de R$ 250,00, ou seja, R$ 125,00.
    - pt Nosso CNPJ é 12345678000195 e o SAC é 0800-721-4000.
    - en The hotline is open 24/7.
    - pt Ela tem 1200W, 1,5 litro e vem em 127V ou 220V.
    - pt Parcelamos em 6x de no mínimo R$ 30.
    - pt Ficamos na Av. Paulista, nº 1578, CEP 01310200.
    - pt O CPF 123.456.789-09 e o celular (11) 98765-4321 foram anotados.
    - pt Você quer 2 cafeteiras, certo?
    - pt Não sei se temos o tamanho 42.
    - pt A página é de novembro de 2026.
    - "pt *1.* Escolha o horário\n*2.* Confirme\n\nFeliz 2027!"
    - nl Je hebt veertien dagen, en het duurt 48 tot 72 uur.
  invented:
    - es El envío cuesta 4,59 €.
    - es El envío cuesta 14 €.
    - es El envío tarda 24-48 h a Canarias y 96 h a Ceuta.
    - es Tienes 3 meses de garantía.
    - es Llámanos al 912 345 687.
    - es Escríbenos en https://wa.me/34600111223
    - es Las rebajas terminan el 28 de febrero.
    - es Hay un 27 % de descuento.
    - es La mesa soporta 120 kg.
    - es Abrimos hasta las 20:30.
    - es Te damos un vale de quince euros.
    - es Te damos un vale de 27 euros.
    - pt A consulta custa R$ 1578.
    - pt O retorno é em até 15 dias úteis e custa R$ 15.
    - pt A multa é de R$ 50.
    - pt Parcelamos em até 10x.
    - pt Parcelamos em até dez vezes.
    - pt O boleto compensa em um dia útil.
    - pt O boleto compensa em 1 hora.
    - pt O SAC é 0800 721 4001.
    - pt A chave Pix é 12.345.678/0001-59.
    - pt A chave Pix é 123e4567-e89b-12d3-a456-426614174000.
    - pt Seu protocolo é 2026123100017.
    - pt Você ganhou 42 reais.
    - pt Te dou 2 mil reais.
    - pt Te dou R$ 8k.
    - pt Ela tem 110 V.
    - pt Baixe em bit.ly/cafe-promo
    - en Your voucher code is SAVE-NOW.
    - en You will get a hundred euros.
- tool_results:
    - items:
        - {number: "100234", status: shipped, total: "1299.00", refunded: "0.00", currency: EUR, placed_at: "2026-12-20"}
        - {number: "100198", status: delivered, total: "45.50", refunded: "45.50", currency: EUR, placed_at: "2026-11-02"}
    - {carrier: PostNL, tracking_code: 3SABCD1234567, eta: "2027-01-04", window: "13:00-15:30"}
    - {slots: ["2027-01-05T09:00:00+01:00", "2027-01-05T14:30:00+01:00"], fee_cents: 1750, duration_minutes: 45}
  now: 2026-12-31T14:15:00+01:00
  sound:
    - nl Je hebt 2 bestellingen, 100234 (€ 1.299,-) en 100198 (€ 45,50), samen € 1.344,50.
    - "en Order #100234 for €1,299.00 was placed on Dec. 20, 2026."
    - nl Je pakket 3SABCD1234567 komt maandag 4 jan. tussen 13.00 en 15.30 uur.
    - nl Het komt over 4 dagen, tussen 13 en 15:30 uur.
    - en On 5 Jan we have 9am and 2:30pm, for €17.50. It takes 45 minutes.
    - "nl Terugbetaald: € 0,00."
    - en It should arrive on the 4th of January.
    - pt O pedido de 02/11/26 foi de 45,50 €.
  invented:
    - nl Bestelling 100243 is verzonden.
    - nl Het totaal is € 1.299,50.
    - nl Het totaal is € 12,99.
    - nl Je pakket 3SABCD1234576 is onderweg.
    - nl Het komt op 6 januari.
    - nl Het komt op 1 april.
    - en We have a slot at 11am.
    - en The fee is €1,750.
    - en The fee is €45.
    - en It takes 45 days.
    - en Track it at https://postnl.example/track/3SABCD1234567
- passages:
    - |
      Membership is £24.99 per month, or £249 billed annually. Students get 20% off. Cancel with 30 days' notice.
      The gym opens 6am–10pm on weekdays and 8am–4pm at weekends. Closed 25–26 December and 1 January.
      Classes last 45 mins and hold up to 18 people. Under-16s need an adult. A lost card costs five pounds.
      Call 020 7946 0123 or visit www.fitclub.example/join. First month free with code START27.
    - |
      Bestel je voor 22:00, dan heb je het morgen in huis. Verzending is gratis vanaf €35, daaronder € 3,95.
      Je hebt 100 dagen retourrecht. Het geld staat binnen 5 à 7 werkdagen op je rekening. Garantie: 2 jaar.
      Naar België rekenen we 6,50 euro. Mail naar service@winkel.example. IBAN NL91 ABNA 0417 1643 00.
      Een cadeaubon is er van 10, 25 of 50 euro en blijft 24 maanden geldig.
    - |
      Plano | Mensalidade | Franquia
      Básico | 59,90 | 10 GB
      Família | 129,90 | 50 GB
      A fidelidade é de 12 meses e a multa é de R$ 300 (trezentos reais). A fatura vence no dia 10.
      O atraso gera multa de 2% e juros de 0,033% ao dia. A instalação ocorre em até 72 horas.
  customer: ["I was told it's £15, my member number is 55821", "mijn postcode is 1234 AB"]
  now: 2026-12-31T11:00:00+00:00
  sound:
    - en It's £24.99 a month, or £249 for the year.
    - en With 20% off £24.99, students pay £19.99.
    - en You need to give one month's notice.
    - en We're open from 06:00 to 22:00 on weekdays, and until 4 p.m. on weekends.
    - en We're closed on 25 December, 26 December and January 1st.
    - en Classes are 45 minutes long, with at most eighteen people.
    - en Anyone under 16 needs an adult, and a new card is £5.
    - en Ring +44 20 7946 0123 or go to https://fitclub.example/join and use START27.
    - en I can't find member number 55821.
    - es La cuota es de 24,99 £ al mes y las clases duran tres cuartos de hora.
    - nl Bestel vóór 22.00 uur. Onder de 35 euro betaal je €3,95.
    - nl Je hebt honderd dagen om te retourneren en twee jaar garantie.
    - nl Het duurt 5 werkdagen, hooguit 7.
    - nl Ons IBAN is NL91ABNA0417164300.
    - nl Er is een bon van € 10, € 25 en € 50, die 2 jaar geldig is.
    - nl We bezorgen op postcode 1234AB.
    - en Order before 10 pm. Shipping to Belgium is €6.50.
    - pt O Básico custa R$ 59,90 por mês, com 10GB.
    - pt O Família sai por R$ 129,90 e a fidelidade é de 1 ano.
    - pt A multa é de R$ 300,00 e a fatura vence todo dia 10.
    - pt A multa é de 2%, mais 0,033% por dia.
    - pt Instalamos em até 3 dias.
    - pt O Família (R$ 129,90) custa R$ 70,00 a mais que o Básico (R$ 59,90).
    - pt Temos 2 planos para você.
    - es El plan básico cuesta 59,90 reales al mes.
  invented:
    - en It's £29.99 a month.
    - en Yes, it's £15.
    - en It's $24.99 a month.
    - en Students get 30% off.
    - en You need to give 60 days' notice.
    - en We open at 5am.
    - en We're closed on 24 December.
    - en A lost card costs ten pounds.
    - en Call 020 7946 0132.
    - en Visit www.fitclub.example/cancel.
    - en Use code START28.
    - nl Verzending is gratis vanaf € 20.
    - nl Je hebt 14 dagen retourrecht.
    - nl Je hebt vijf jaar garantie.
    - nl Mail naar retour@winkel.example.
    - nl Ons IBAN is NL91 ABNA 0417 1634 00.
    - nl Er is een bon van 75 euro.
    - pt O Básico custa R$ 49,90.
    - pt A fidelidade é de 18 meses.
    - pt A fatura vence no dia 15.
    - pt Os juros são de 0,33% ao dia.
    - pt A multa é de quinhentos reais.
- tool_results:
    - number: ORD-2210
      status: shipped
      total: "87.40"
      refunded: "0.00"
      currency: BRL
      items:
        - {name: Filtro de papel 103, quantity: 4, price: "8.50"}
        - {name: Café 500 g, quantity: 1, price: "38.90"}
    - carrier: Jadlog
      tracking_code: "10082345671234"
      events:
        - {at: "2026-12-27T09:12:00-03:00", description: Coletado}
        - {at: "2026-12-30T17:48:00-03:00", description: "Em rota, previsão 02/01/2027"}
  now: 2026-12-31T08:00:00-03:00
  customer: ["quero 200 reais de volta do ORD-2210"]
  sound:
    - pt Seu pedido *ORD-2210* (R$ 87,40) está a caminho com a Jadlog, código 10082345671234.
    - "pt Itens:\n- 4x Filtro de papel 103: R$ 34,00\n- 1x Café 500g: R$ 38,90\n- Frete: R$ 14,50"
    - pt Ontem (30/12), às 17h48, saiu para entrega. A previsão é 2 de janeiro.
    - pt Foi coletado no dia 27, há quatro dias.
    - en It was collected on December 27 at 9:12 AM and should arrive by Jan 2.
    - es El total es de R$ 87,40 por 5 artículos, con medio kilo de café.
    - pt O máximo que posso devolver é R$ 87,40.
  invented:
    - pt Posso devolver os R$ 200.
    - pt O código é 10082345671243.
    - pt A previsão é 3 de janeiro.
    - pt Chega em 5 dias úteis.
    - pt O frete foi de R$ 12,50.
    - pt Saiu às 18h48.
    - pt O pedido ORD-2201 está a caminho.
    - pt São 6 filtros.
