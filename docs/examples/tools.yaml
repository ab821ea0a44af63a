# Tools of your own, to copy into balie.yaml. These work against the demo shop:
#   BALIE_CONFIG=docs/examples/tools.yaml balie up --demo
tools:
  # A read. The result must name the customer, and the model sees only the fields under `keep`.
  invoice_copy:
    description: Get a second copy of the invoice for one of this customer's orders.
    parameters:
      order_number: {description: "Such as ORD-1042."}
    http:
      url: ${BALIE_SHOP_URL}/orders/{order_number}/invoice
      headers: &shop
        Authorization: Bearer ${BALIE_SHOP_TOKEN}
    owner: {phone: customer_phone, email: customer_email}
    keep: [number, issued_at, total, currency, url]

  # A change that needs no approval. The order is fetched first, to see whose it is.
  cancel_order:
    description: Cancel one of this customer's orders that has not shipped yet.
    parameters:
      order_number: {}
      reason: {required: false}
    http:
      method: POST
      url: ${BALIE_SHOP_URL}/orders/{record.number}/cancel
      headers: *shop
      body: {reason: "{reason}"}
    owner: &own_order
      lookup: ${BALIE_SHOP_URL}/orders/{order_number}
      phone: customer_phone
      email: customer_email
    effect:
      key: "{record.number}"
      label:
        en: cancellation of order {record.number}
        pt: cancelamento do pedido {record.number}
      requires: {status: [pending, paid]}
      automatic: true
      success: {status: cancelled}  # any other answer is not confirmed to the customer
      undone_by: []                 # a cancelled order stays cancelled

  # A change that waits for approval, which is the default.
  replace_order:
    description: Send a replacement for a delivered order that arrived damaged or wrong.
    parameters:
      order_number: {}
      reason: {description: What is wrong with it.}
    http:
      method: POST
      url: ${BALIE_SHOP_URL}/orders/{record.number}/replacements
      headers: *shop
      body: {reason: "{reason}"}
    owner: *own_order
    effect:
      key: "{record.number}"
      label:
        en: replacement of order {record.number}
        pt: reposição do pedido {record.number}
      requires: {status: [delivered]}
      success: {id: "*", order_number: "{record.number}"}

  # Nobody's private data.
  free_slots:
    description: List the free times for a coffee consultation.
    http:
      url: ${BALIE_SHOP_URL}/appointments/slots
      headers: *shop
    public: true
    keep: [items.id]

  # The phone comes from the conversation, so the model cannot book in someone else's name.
  book_appointment:
    description: Book a coffee consultation in one of the free slots.
    parameters:
      slot: &slot {pattern: '^\d{4}-\d\d-\d\dT\d\d:\d\d$'}
    http:
      method: POST
      url: ${BALIE_SHOP_URL}/appointments
      headers: *shop
      body: {slot: "{slot}", name: "{customer.name}", customer_phone: "{customer.phone}"}
    owner: {bound: true}
    keep: [id, starts_at]
    effect:
      key: "{slot}"
      label: {en: "appointment on {slot}", pt: "agendamento para {slot}"}
      automatic: true
      success: {status: booked, slot: "{slot}"}
      # After one of these, the same slot is simply booked again. A plain repeat books it once.
      undone_by: [cancel_appointment, move_appointment]

  # The API answers {"items": [...]} with everyone's. Only this customer's are kept.
  my_appointments:
    description: List this customer's coffee consultations.
    http:
      url: ${BALIE_SHOP_URL}/appointments
      headers: *shop
    owner: {phone: items.customer_phone}
    keep: [items.id, items.starts_at]

  move_appointment:
    description: Move one of this customer's consultations to a free slot.
    parameters:
      appointment: {description: Its id.}
      slot: *slot
    http:
      method: POST
      url: ${BALIE_SHOP_URL}/appointments/{record.id}/move
      headers: *shop
      body: {slot: "{slot}"}
    owner: &own_appointment
      lookup: ${BALIE_SHOP_URL}/appointments/{appointment}
      phone: customer_phone
    effect:
      key: "{record.id} {slot}"
      label: {en: "appointment moved to {slot}", pt: "mudança do agendamento para {slot}"}
      requires: {status: [booked]}
      automatic: true
      success: {slot: "{slot}"}
      undone_by: [move_appointment, cancel_appointment]

  cancel_appointment:
    description: Cancel one of this customer's consultations.
    parameters:
      appointment: {description: Its id.}
    http:
      method: POST
      url: ${BALIE_SHOP_URL}/appointments/{record.id}/cancel
      headers: *shop
    owner: *own_appointment
    effect:
      key: "{record.id}"
      label:
        en: cancellation of the appointment on {record.starts_at}
        pt: cancelamento do agendamento de {record.starts_at}
      automatic: true
      success: {status: cancelled}
      undone_by: []

  # No API at all: the fields are filed in the inbox for staff.
  request_repair_visit:
    description: Ask for a technician's visit. Staff confirm the day.
    request: Repair visit
    parameters:
      appliance: {}
      day: {type: date}
      period: {choices: [morning, afternoon]}
