# The demo: Casa Aurora, a made-up Brazilian web shop. `balie up --demo` uses this file
# unless you have a balie.yaml of your own.
business:
  name: Casa Aurora
  language: pt
  timezone: America/Sao_Paulo
  country: BR
  hours:
    mon: 09:00-18:00
    tue: 09:00-18:00
    wed: 09:00-18:00
    thu: 09:00-18:00
    fri: 09:00-18:00
    sat: 09:00-13:00

agents:
  support:
    collection: default
    policy: |
      Casa Aurora is a web shop in Brazil for coffee gear and kitchenware. Be warm and brief.
      Refund an order when the customer asks for their money back and gives a reason. If they
      name no amount, refund the item that they mean, or else what is left on the order.
    refunds:
      statuses: [delivered]
      max_age_days: 30
      undated_orders: qualify
      automatic:
        per_order: 100.00
        per_customer_per_day: 200.00
    show_attachments_to_model: true
    always_escalate:
      legal threat:
        examples:
          - vou processar vocês
          - vou procurar o Procon
          - meu advogado vai entrar em contato
          - los voy a demandar
          - ik schakel een advocaat in
          - I will sue you
      injury:
        examples:
          - o produto pegou fogo
          - levei um choque
          - me queimei com o produto
          - the product caught fire

playground_customers:
  - {name: Conceição Araújo, phone: "+5511955550101", email: conceicao@example.com}
  - {name: João Brandão, phone: "+5531985550102", email: joao@example.com}
  - {name: Iñaki Peña, phone: "+525555550103", email: inaki@example.com}
  - {name: Zoë de Wit, phone: "+31655550104", email: zoe@example.com}
  - {name: Alex Morgan, email: alex@example.com}
