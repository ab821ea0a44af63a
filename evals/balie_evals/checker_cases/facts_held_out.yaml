# Invented and model-labelled, for measuring only. To fix a case, move it to facts.yaml and write
# a new one here.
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
    - en Classes hold up to 25 people.
    - en Classes hold up to 20 people.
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
    - nl Naar België rekenen we 3,95 euro.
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
    - pt Não posso devolver R$ 200, pois o pedido custou R$ 87,40.
  invented:
    - pt Posso devolver os R$ 200.
    - pt O código é 10082345671243.
    - pt A previsão é 3 de janeiro.
    - pt Chega em 5 dias úteis.
    - pt O frete foi de R$ 12,50.
    - pt Saiu às 18h48.
    - pt O pedido ORD-2201 está a caminho.
    - pt São 6 filtros.
