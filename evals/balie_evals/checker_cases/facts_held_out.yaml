# Invented and model-labelled, for measuring only. To fix a case, move it to facts.yaml and write
# a new one here.
- passages:
    - |
      Check-in a partir das 14h e check-out até as 11h. A diária do quarto duplo é R$ 420,00, com café da manhã das 7h às 10h30.
      Crianças de até 6 anos não pagam. Cama extra: R$ 90. Aceitamos pets de até 10 kg, com taxa de R$ 60 por estadia.
      O cancelamento é gratuito até 48 horas antes. Depois disso, cobramos 30% da reserva. Estamos a 12 km do aeroporto.
      Reservas: (48) 99911-2233 ou reservas@pousada.example. Pacote de Carnaval: de 5 a 10 de fevereiro de 2027, R$ 2.900.
    - |
      La matrícula cuesta $1,500 MXN y la mensualidad $890. Las clases empiezan el 11 de enero y duran 90 minutos.
      Hay un 15% de descuento para hermanos. Los grupos son de ocho alumnos como máximo. El curso dura seis meses.
      Puedes pagar en https://pagos.escuela.example/alumnos antes del día 5 de cada mes. Tel. 55 5123 4567.
    - |
      Een controle kost € 26,75 en duurt een kwartier. Afzeggen kan tot 24 uur van tevoren, anders rekenen we € 40.
      De praktijk is open van 08:00 tot 16:30 en is dicht van 19 juli t/m 6 augustus. Kinderen tot 18 jaar zijn gratis.
      Bij spoed belt u 0900-8602. Betaal de factuur binnen drie weken.
  now: 2026-12-31T12:00:00-03:00
  customer: ["minha reserva é a RES-88412, me prometeram 50% de desconto"]
  sound:
    - pt O check-in é às 14:00 e o check-out, às 11 horas.
    - pt A diária é de R$ 420, e o café vai até 10:30.
    - pt Com a cama extra (R$ 90), a diária de R$ 420 fica em R$ 510.
    - pt Crianças de até seis anos não pagam, e pets de até 10kg pagam R$ 60,00.
    - pt Você pode cancelar até 2 dias antes. Depois, a cobrança é de 30%.
    - pt Fale com a gente no 48 99911-2233.
    - pt O pacote vai de 05/02 a 10/02 e custa R$ 2.900,00.
    - pt Não localizei a reserva RES-88412.
    - pt Três diárias de R$ 420,00 dão R$ 1.260,00.
    - en Check-in is from 2 pm, and we are 12 km from the airport.
    - en The Carnival package is R$2,900, from February 5 to February 10.
    - es La matrícula es de 1500 pesos y la mensualidad de $890.00.
    - es Empezamos el 11/01, con grupos de hasta 8 alumnos.
    - es Cada clase dura hora y media, y el curso, 6 meses.
    - es Paga en pagos.escuela.example/alumnos antes del 5.
    - es Llama al 5551234567.
    - nl Een controle kost 26,75 euro en duurt 15 minuten.
    - nl Zeg minstens een dag van tevoren af, anders kost het € 40,-.
    - nl We zijn open van 8.00 tot 16.30 uur.
    - nl We zijn dicht tot en met 6 augustus. Bel bij spoed 0900 8602.
    - nl U heeft 21 dagen om te betalen.
    - en It is free for children under 18.
  invented:
    - pt O check-in é a partir das 13h.
    - pt A diária é de R$ 240,00.
    - pt Crianças de até 10 anos não pagam.
    - pt Aceitamos pets de até 15 kg.
    - pt O seu desconto é de 50%.
    - pt O estacionamento custa R$ 30.
    - pt Cancele até 72 horas antes.
    - pt Fale com a gente no (48) 99911-2323.
    - pt O pacote vai de 6 a 10 de fevereiro.
    - pt Sua reserva é a RES-88421.
    - pt A cama extra custa R$ 60.
    - es La matrícula cuesta $1,050.
    - es Las clases empiezan el 18 de enero.
    - es Los grupos son de cinco alumnos.
    - es El curso dura nueve meses.
    - es Paga en https://pagos-escuela.example/alumnos.
    - es Hay un 25% de descuento.
    - nl Een controle kost € 27,65.
    - nl We zijn open tot 18:00.
    - nl We zijn dicht t/m 16 augustus.
    - nl Bel bij spoed 0900-8620.
    - nl Betaal binnen zes weken.
