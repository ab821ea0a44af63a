## What your business decides. Balie reads this file when it starts, and `balie doctor` checks it.
## Lines with ## explain. Lines with one # are examples: remove the "# " to use one.
## Secrets belong in .env, and are named here as ${NAME}. Every key: docs/configuration.md.

business:
  # name: Bike Repair Co
  ## For when a customer's language is not clear: en, pt, nl or es.
  language: en
  # timezone: Europe/Amsterdam
  ## The country of the phone numbers that your systems keep without a country code.
  # country: NL
  ## When your staff answer. Outside these hours, customers hear when you are back.
  # hours:
  #   mon: 09:00-17:00
  #   tue: 09:00-17:00
  #   wed: 09:00-17:00
  #   thu: 09:00-17:00
  #   fri: 09:00-12:00, 13:00-17:00
  # closed_on: [2027-12-25]

agents:
  support:
    ## Tone and rules, for the language model. Facts belong in knowledge/. An admin can also change
    ## this, the hours, texts and limits in the console, whose value then holds over this file's.
    policy: |
      Be warm and brief.
    ## The model sees the photos and PDFs that customers send. With false, only your staff do.
    show_attachments_to_model: true
    limits:
      ## Past this, the agent quotes your documents until midnight.
      daily_spend_usd: 10
    ## Two ways to start carefully: staff send each reply, or only these phones get the agent.
    # draft_only: true
    # only_numbers: ["+31655550104"]
    ## Messages like these always go to a person.
    # always_escalate:
    #   legal threat:
    #     examples: [I will sue you, my lawyer will be in touch]
    ## With a shop connected. Without `automatic`, each refund waits for approval.
    # refunds:
    #   statuses: [delivered]
    #   max_age_days: 30
    #   automatic:
    #     per_order: 25.00
    #     per_customer_per_day: 50.00

## Calls to your own systems, which a language model may make. More kinds: docs/tools.md.
# tools:
  ## A look-up. Set MY_API_URL and MY_API_TOKEN in .env.
#   repair_status:
#     description: Look up how one of this customer's repairs is going.
#     parameters:
#       ticket: {description: "The repair's number, such as R-1001."}
#     http:
#       url: ${MY_API_URL}/repairs/{ticket}
#       headers:
#         Authorization: Bearer ${MY_API_TOKEN}
      ## The field of the answer that holds the customer's phone. Nobody else gets the answer.
      ## For data that is nobody's, such as stock, write `public: true` instead.
#     owner: {phone: customer_phone}
      ## The only fields that the model sees.
#     keep: [status, ready_on]

  ## No API at all: the agent collects these fields, and staff find them in the inbox.
#   request_pickup:
#     description: Ask us to collect a bike. Staff confirm the day.
#     request: Pickup
#     parameters:
#       address: {}
#       day: {type: date}

## To look up and refund orders in Shopify, WooCommerce or Nuvemshop, add `shop:` from docs/shops.md.

## Tells staff when a customer waits or a refund needs approval. Each is an Apprise URL.
# notify: ["${STAFF_NOTIFY_URL}"]

## Customers to play in the console's Playground.
# playground_customers:
#   - {name: Test Customer, phone: "+31655550104"}

## Your own wording for Balie's fixed sentences.
# texts:
#   en:
#     greeting: Hello! How can we help with your bike?

## Delete conversations this many days after their last message.
# retention_days: 365
